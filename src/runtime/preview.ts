import { concatAll, filter, lastValueFrom, map, Observable, takeWhile, toArray } from 'rxjs';
import { Batch } from '../core/batch.ts';
import type { Json } from '../core/json.ts';
import { countAlike, type Part, type Span } from '../core/part.ts';
import { ROW_NUMBER, type SqlEngine } from '../core/sql-engine.ts';
import { type Checkpoint, NO_RECORDS, recordCount } from '../core/stream.ts';
import type { StagedBatch } from '../core/transform.ts';
import type { Graph } from '../plan/graph.ts';
import { type FlowSettings, flowOf, type Resources } from './flow.ts';
import { describeMissing, describeRejected, rejectedRecord } from './ranges.ts';

export interface PreviewResult {
  readonly columns: readonly string[];
  readonly rows: Json[][];
}

/** Runs a graph on its source's first records, or on those after some checkpoints, and gives each INTO block's rows. It stores nothing. */
export async function preview(
  graph: Graph,
  limit: number,
  engine: SqlEngine,
  resources: Resources,
  warn: (message: string) => void,
  after: ReadonlyMap<string, Checkpoint> = new Map(),
): Promise<PreviewResult[]> {
  const spans = await firstRecords(graph, limit, resources, warn, new Map(after));
  const results = graph.columns.map((columns): PreviewResult => ({ columns, rows: [] }));
  for await (const { batch, staged } of screened(graph, spans)) {
    if (staged.missing?.length) warn(describeMissing(batch, staged.missing));
    for (const row of batch.rejectedRows()) warn(`would reject ${describeRejected(rejectedRecord(batch, row))}`);
    for (const [index, block] of staged.rows.entries()) {
      const { columns, query } = block.shown ?? block;
      const rows = await engine.query(`SELECT * EXCLUDE (${ROW_NUMBER}) FROM (${query})`);
      results[index] = { columns, rows: results[index].rows.concat(rows) };
    }
  }
  return results;
}

/** Some records in batches, with the bad ones rejected. A batch's rows can be queried until the next is asked for. */
export async function* screened(
  { transform }: Graph,
  records: readonly Span[],
): AsyncGenerator<{ readonly batch: Batch; readonly staged: StagedBatch }> {
  const spans = [...records];
  while (spans.length > 0) {
    const batch = new Batch(spans.splice(0, countAlike(spans)));
    const staged = await transform.stage(batch);
    try {
      await staged.screen(true);
      yield { batch, staged };
    } finally {
      staged.release();
    }
  }
}

/** The source's first records after some checkpoints, which it moves on. */
export function firstRecords(
  graph: Graph,
  limit: number,
  resources: Resources,
  warn: (message: string) => void,
  checkpoints: Map<string, Checkpoint>,
): Promise<Span[]> {
  return lastValueFrom(unstored(graph, resources, { finite: true, limit, warn }, checkpoints).pipe(toArray()));
}

/** A graph's records, each taken for loaded as soon as it has been given. */
export function unstored(
  graph: Graph,
  resources: Resources,
  settings: Pick<FlowSettings, 'finite' | 'limit' | 'warn'>,
  checkpoints = new Map<string, Checkpoint>(),
): Observable<Span> {
  return new Observable((subscriber) => {
    const account = resources.openAccount();
    const ledger = {
      checkpoints,
      note: (streamId: string) => void checkpoints.set(streamId, checkpoints.get(streamId) ?? {}),
    };
    let wanted = settings.limit ?? Number.POSITIVE_INFINITY;
    const spansOf = (part: Part): Span[] => {
      const { read, records, outcome, skipped: from = 0 } = part;
      const count = Math.min(wanted, records.count - from);
      wanted -= count;
      // The source reads a file's last record in a second pass, from what it takes for the horizon.
      if (count > 0)
        checkpoints.set(read.streamId, {
          horizon: {
            epoch: 0,
            name: read.name,
            place: part.placeBefore(records.count),
            loaded: recordCount(checkpoints.get(read.streamId)?.horizon ?? NO_RECORDS) + count,
            filtered: 0,
            rejected: 0,
          },
        });
      account.release(part.weight);
      if (outcome) read.finish(outcome);
      return count > 0 ? [{ part, from, to: from + count }] : [];
    };
    const fileErrors = settings.finite ? 'fail' : 'tolerate';
    flowOf(graph, resources, account, { ...settings, fileErrors, ledger, count: () => {} })
      .pipe(
        filter((event) => event.kind === 'part'),
        map(spansOf),
        takeWhile(() => wanted > 0, true),
        concatAll(),
      )
      .subscribe(subscriber);
    return () => account.close();
  });
}
