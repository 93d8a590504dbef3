import type { Batch } from '../../../src/core/batch.ts';
import { Failure, messageOf } from '../../../src/core/errors.ts';
import { Verdict } from '../../../src/core/format.ts';
import { plural } from '../../../src/core/names.ts';
import type { Rows } from './read-rows.ts';
import { kindOf } from './spell.ts';

/** One of the user's functions. */
export interface Step {
  readonly kind: 'map' | 'filter' | 'flatMap';
  readonly call: (input: never, context: { readonly signal: AbortSignal }) => unknown;
  /** Where set, it takes this many rows at most, and gives a result for each. */
  readonly batchSize?: number;
  readonly concurrency: number;
}

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

/** Leaves out the rows of records that are rejected by now. */
export function stillLoading(rows: Rows, { verdicts, rejections }: Batch): Rows {
  const { values, records } = rows;
  const loads = (record: number): boolean => verdicts[record] === Verdict.load;
  if (rejections.size === 0 || records.every(loads)) return rows;
  return { values: values.filter((_, index) => loads(records[index])), records: records.filter(loads) };
}

/** Gives a step's rows in order, and rejects the records that it throws for. An outage or an abort is thrown on. */
export async function callStep(step: Step, rows: Rows, batch: Batch, signal: AbortSignal): Promise<Rows> {
  const { kind, concurrency, batchSize } = step;
  const call = step.call as (input: unknown, context: object) => unknown;
  const { values, records } = rows;
  const context = { signal };
  const results = new Array<unknown>(values.length);
  const label = batchSize ? `${kind}Batch` : kind;
  let next = 0;

  const reject = (index: number, error: unknown): void => {
    if (signal.aborted || (error instanceof Failure && error.kind !== 'row')) {
      next = values.length;
      throw error;
    }
    batch.reject(records[index], { kind: 'value', message: `${label} threw: ${messageOf(error)}` });
  };

  const byRow = async (): Promise<void> => {
    while (next < values.length) {
      const index = next++;
      try {
        let result = call(values[index], context);
        if (isThenable(result)) {
          result = await result;
          signal.throwIfAborted();
        }
        results[index] = kind === 'flatMap' && !Array.isArray(result) ? await gather(result) : result;
      } catch (error) {
        reject(index, error);
      }
    }
  };

  /** Halving narrows an exception to its rows. */
  const callOn = async (from: number, to: number): Promise<void> => {
    signal.throwIfAborted();
    try {
      const given = await call(values.slice(from, to), context);
      if (!Array.isArray(given) || given.length !== to - from) {
        const what = Array.isArray(given) ? plural(given.length, 'result') : kindOf(given);
        throw new Failure('fatal', `${label} must give a result for each row. For ${to - from}, it gave ${what}.`);
      }
      for (let index = from; index < to; index++) {
        const result: unknown = given[index - from];
        results[index] = kind === 'flatMap' && !Array.isArray(result) ? await gather(result) : result;
      }
    } catch (error) {
      if (to - from === 1 || (error instanceof Failure && error.kind !== 'row')) return reject(from, error);
      const middle = (from + to) >>> 1;
      await callOn(from, middle);
      await callOn(middle, to);
    }
  };

  const byBatch = async (size: number): Promise<void> => {
    while (next < values.length) {
      const from = next;
      next = Math.min(from + size, values.length);
      await callOn(from, next);
    }
  };

  const lanes = Math.min(concurrency, values.length);
  await Promise.all(Array.from({ length: lanes }, () => (batchSize ? byBatch(batchSize) : byRow())));
  return stillLoading(outcomeOf(kind, rows, results), batch);
}

async function gather(given: unknown): Promise<unknown[]> {
  if (typeof given !== 'object' || !given || !(Symbol.iterator in given || Symbol.asyncIterator in given))
    throw new Error(`it must give an array or an iterable, and gave ${kindOf(given)}`);
  const rows: unknown[] = [];
  for await (const row of given as AsyncIterable<unknown>) rows.push(row);
  return rows;
}

function outcomeOf(kind: Step['kind'], { values, records }: Rows, results: unknown[]): Rows {
  if (kind === 'map') return { values: results, records };
  const rows: Rows = { values: [], records: [] };
  for (let index = 0; index < results.length; index++) {
    const result = results[index] as unknown[] | undefined;
    const count = !result ? 0 : kind === 'filter' ? 1 : result.length;
    for (let item = 0; item < count; item++) {
      rows.values.push(kind === 'filter' ? values[index] : result?.[item]);
      rows.records.push(records[index]);
    }
  }
  return rows;
}
