import { channel } from 'node:diagnostics_channel';
import type { Advance } from '../core/target.ts';

/** `intended` and `repositioned` are the steps of a change that a restart completes, such as SET OFFSETS. */
export type CommitStep = 'intended' | 'repositioned' | 'gathered' | 'committed' | 'checkpointed' | 'acknowledged';

const steps = channel('penstock:commit');

/** Announces a step of the commit protocol on a diagnostics channel, for tracing and for crash tests. */
export function announce(pipeline: string, step: CommitStep, advances?: readonly Advance[]): void {
  if (steps.hasSubscribers) steps.publish({ pipeline, step, advances });
}
