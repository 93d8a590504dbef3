import type { Rates } from './monitor.ts';

export interface Stage {
  readonly id: 'source' | 'extract' | 'load';
  readonly label: string;
  /** In `unit`s a second. */
  readonly rate: number;
  readonly unit: 'bytes' | 'records';
  /** Shares of the time, which add up to 1. `blocked` is spent waiting for a later stage. */
  readonly busy: number;
  readonly blocked: number;
  readonly idle: number;
}

/** A stage that works for this share of the time sets the pace. */
const SATURATED = 0.7;

function sharesOf(busy: number, blocked: number): Pick<Stage, 'busy' | 'blocked' | 'idle'> {
  const [busyParts, blockedParts] = [busy, blocked].map((share) => Math.round(Math.min(1, Math.max(0, share)) * 1000));
  const rest = 1000 - busyParts;
  const waiting = Math.min(rest, blockedParts);
  return { busy: busyParts / 1000, blocked: waiting / 1000, idle: (rest - waiting) / 1000 };
}

/** A pipeline's stages, in order. The SELECT runs inside the target's commit, so the two are one stage. */
export function stagesOf(source: string, format: string, rates: Rates | undefined): Stage[] {
  const of = rates ?? (() => 0);
  const perSecond = (figure: Parameters<Rates>[0]): number => Math.round(of(figure) * 1000);
  const reading = rates ? 1 - of('caughtUp') - of('sourceBlocked') : 0;
  return [
    {
      id: 'source',
      label: source,
      rate: perSecond('bytesRead'),
      unit: 'bytes',
      ...sharesOf(reading, of('sourceBlocked')),
    },
    {
      id: 'extract',
      label: format,
      rate: perSecond('recordsExtracted'),
      unit: 'records',
      ...sharesOf(of('extracting'), of('starved')),
    },
    {
      id: 'load',
      label: 'SELECT and commit',
      rate: perSecond('recordsCommitted'),
      unit: 'records',
      ...sharesOf(of('loading'), 0),
    },
  ];
}

/** The last stage that is saturated, since those before it can only go at its pace. */
export function bottleneckOf(stages: readonly Stage[]): Stage['id'] | null {
  return stages.findLast(({ busy }) => busy >= SATURATED)?.id ?? null;
}
