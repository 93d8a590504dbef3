import { callStep, stillLoading } from '../../../operators/transform/user/call.ts';
import { derive, runsOf, stageDerived } from '../../../operators/transform/user/derived.ts';
import type { Rows } from '../../../operators/transform/user/read-rows.ts';
import { ROW_INDEX } from '../../../operators/transform/user/row-writer.ts';
import type { Batch } from '../../core/batch.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import { calling } from '../custom/guard.ts';
import type { Call, Reader } from '../plan/bind-branch.ts';
import type { Window } from './mapped-part.ts';
import { RowQueue, type Stager, selectRows } from './select-rows.ts';

export interface CallContext {
  readonly engine: SqlEngine;
  readonly batch: Batch;
  readonly window: Window;
  readonly signal: AbortSignal;
}

/** Takes some rows through a function and all that follows it. What is for tables is left in the window. */
export async function runCall({ step, calls, sql }: Call, given: Rows, context: CallContext): Promise<void> {
  const { engine, batch, window, signal } = context;
  const input = stillLoading(given, batch);
  if (!step) window.collected = input;
  if (!step || input.values.length === 0) return;
  const rows = await calling(() => callStep(step, input, batch, signal));
  signal.throwIfAborted();
  const derived = sql ? derive(sql.writer, rows, batch) : [];
  if (sql && sql.blocks.length > 0) window.derived.set(sql, derived);
  if (sql && sql.readers.length > 0 && derived.length > 0) {
    const runs = runsOf(batch, (span) => ({ derived, offset: batch.firstRows[span] - batch.spans[span].from }));
    const stage: Stager = (records, takes) => stageDerived(sql.transform, records, runs, takes);
    const selected = await selectRows(engine, stage, batch);
    for (const [index, { call, onlyFilters }] of sql.readers.entries()) {
      const { values, records } = new RowQueue(selected[index]).before(batch.rowCount);
      const kept = onlyFilters ? values.map((row) => rows.values[(row as Record<string, number>)[ROW_INDEX]]) : values;
      await runCall(call, { values: kept, records }, context);
    }
  }
  for (const call of calls) await runCall(call, rows, context);
}

/** How many rows keep the hungriest of these functions as busy as it may be. */
export function appetiteOf(readers: readonly Pick<Reader, 'call'>[]): number {
  const appetites = readers.flatMap(({ call: { step, calls, sql } }) => [
    (step?.concurrency ?? 1) * (step?.batchSize ?? 1),
    appetiteOf([...calls.map((call) => ({ call })), ...(sql?.readers ?? [])]),
  ]);
  return Math.max(1, ...appetites);
}
