import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { ownIn } from '../../connectors/duckdb/schema.ts';
import { isRowFailure, StatementError } from '../core/errors.ts';
import type { Named } from '../core/expression.ts';
import { bytesBefore } from '../core/files.ts';
import { type FileColumn, RETRACTED, retracted } from '../core/removal.ts';
import type { SqlEngine } from '../core/sql-engine.ts';
import { quoteText } from '../core/sql-text.ts';
import { type Horizon, NO_RECORDS } from '../core/stream.ts';
import type { Graph } from '../plan/graph.ts';
import { announce } from '../runtime/commit-steps.ts';
import type { CatalogEntry } from '../state/catalog.ts';
import type { Checkpoints } from '../state/checkpoints.ts';
import { streamName } from './progress.ts';

interface Retraction {
  readonly entry: CatalogEntry;
  readonly graph: Graph;
  readonly columns: readonly FileColumn[];
  readonly ledger: Checkpoints;
  readonly warehouse: SqlEngine;
}

/**
 * Takes a file's rows out of a stopped pipeline's tables. That is one commit, so it needs no intent.
 * The file's horizons stay, with no records, to say which content is not to load again.
 */
export async function retract({ entry, graph, columns, ledger, warehouse }: Retraction, file: Named): Promise<void> {
  const { source, tables, target } = graph;
  const refusal = (cause: string): Error => new StatementError(`${file.name} cannot be retracted: ${cause}.`, file.at);
  const [writer] = await target.acquire({ ...entry, fingerprint: source.fingerprint, tables });
  try {
    await ledger.reconcile(writer.horizons);
    const known = new Set(Array.from(ledger.checkpoints.values(), streamName));
    const name = [file.name, resolve(entry.directory, file.name)].find((each) => known.has(each));
    if (name === undefined) throw refusal(`pipeline ${entry.name} knows no such file. See sys.pipeline_files`);
    const load = source.files?.loadOf(name, ledger.checkpoints);
    if (typeof load === 'string') throw refusal(load);
    if (!load) {
      const isDone = [...writer.horizons].some(([id]) => streamName(ledger.checkpoints.get(id) ?? {}) === name);
      if (isDone) return;
      throw refusal('nothing of it is loaded');
    }
    const advances = load.streamIds.map((streamId) => {
      const from = writer.horizons.get(streamId) as Horizon;
      const size = ledger.checkpoints.get(streamId)?.note?.size ?? bytesBefore(from.place);
      return { streamId, from, to: { ...from, ...NO_RECORDS, place: retracted(from.place, size) } };
    });
    await writer
      .commit({ rows: [], rejected: [], advances, removal: { ...load, columns, forgets: false } })
      .catch((error: unknown) => {
        throw isRowFailure(error) ? refusal(error.message) : error;
      });
    announce(entry.name, 'committed', advances);
    for (const streamId of load.streamIds)
      ledger.note(streamId, { ...ledger.checkpoints.get(streamId)?.note, name, ...RETRACTED });
    await ledger.record(advances);
    const event = [entry.id, randomUUID(), 'RETRACT FILE', name].map(quoteText);
    const position = advances.reduce((sum, { from }) => sum + from.place.position, 0);
    await warehouse.query(
      `INSERT INTO ${ownIn(entry.loads ?? entry.database)}.events VALUES (${event}, ${position}, 0, CAST(now() AS TIMESTAMP))`,
    );
  } finally {
    writer.close();
  }
}
