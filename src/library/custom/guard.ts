import { Failure, messageOf } from '../../core/errors.ts';
import type { OptionsSchema } from '../../core/options.ts';
import type { Awaitable } from '../api/values.ts';

export const NO_OPTIONS: OptionsSchema = { type: 'object', additionalProperties: false, properties: {} };
export const POLL_MS = 1000;

let calls = 0;

/** Whether the engine is waiting for any of the program's code. */
export const isCalling = (): boolean => calls > 0;

export async function calling<Result>(work: () => Awaitable<Result>): Promise<Result> {
  calls++;
  try {
    return await work();
  } finally {
    calls--;
  }
}

/** Calls a program's own source or target. What it throws is fatal, unless it says otherwise. */
export async function guarded<Result>(subject: string, work: () => Awaitable<Result>): Promise<Result> {
  try {
    return await calling(work);
  } catch (error) {
    throw error instanceof Failure ? error : new Failure('fatal', `${subject} threw: ${messageOf(error)}`, error);
  }
}
