import type { Rates } from '../../runtime/meter.ts';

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
/** A target that commits this share of what is extracted keeps up, give or take the batch in hand. */
const KEEPING_UP = 0.6;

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
  // A source whose last slices wait to be extracted asks for no credits, and is held up all the same.
  const heldUp = Math.max(of('sourceBlocked'), of('starved'));
  const reading = rates ? 1 - of('caughtUp') - heldUp : 0;
  return [
    {
      id: 'source',
      label: source,
      rate: perSecond('bytesRead'),
      unit: 'bytes',
      ...sharesOf(reading, heldUp),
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

/**
 * The last stage that is saturated, since those before it can only go at its pace. But a target with slow commits
 * is busy however little it is given, so it is not to blame while it keeps up with a saturated stage and blocks none.
 */
export function bottleneckOf(stages: readonly Stage[]): Stage['id'] | null {
  const [, extract, load] = stages;
  const saturated = stages.filter(({ busy }) => busy >= SATURATED);
  const keepsUp = extract.blocked === 0 && load.rate > 0 && load.rate >= extract.rate * KEEPING_UP;
  return (saturated.findLast((stage) => stage !== load || !keepsUp) ?? saturated.at(0))?.id ?? null;
}
