import { lastValueFrom, toArray } from 'rxjs';
import { KEPT_COLUMNS, type Kept, recordOf } from '../../../connectors/duckdb/kept-records.ts';
import { ownIn } from '../../../connectors/duckdb/schema.ts';
import { KEPT_METADATA, rejectedMessages, rejectedText } from '../../../connectors/inline/rejected.ts';
import type { Span } from '../../core/part.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import { quoteText } from '../../core/sql-text.ts';
import type { RejectedRecord } from '../../core/target.ts';
import type { Graph } from '../../plan/graph.ts';
import type { Resources } from '../../runtime/flow.ts';
import { unstored } from '../../runtime/preview.ts';
import type { CatalogEntry } from '../../state/catalog.ts';

const MOST_BYTES = 32 * 1024 * 1024;

/** How many rejected records a pipeline keeps unreplayed, and the latest of them. One that several targets rejected counts once. */
export async function keptRecords(
  { id, database, loads = database }: CatalogEntry,
  limit: number,
  engine: SqlEngine,
): Promise<{ readonly count: number; readonly records: RejectedRecord[] }> {
  const rejects = `${ownIn(loads)}.rejects`;
  const kept = `SELECT max(rowid) AS id, max(octet_length(raw)) AS size FROM ${rejects}
    WHERE pipeline_id = ${quoteText(id)} AND replayed_at IS NULL GROUP BY stream_id, position, record_number`;
  // With no bytes, an empty message cannot be told from a tombstone, and a file's record is only a remark on its end.
  const latest = `SELECT id FROM (${kept}) WHERE size BETWEEN 1 AND ${MOST_BYTES}
    QUALIFY sum(size) OVER (ORDER BY id DESC) <= ${MOST_BYTES} ORDER BY id DESC LIMIT ${limit}`;
  const rows = (await engine.query(
    `SELECT ${KEPT_COLUMNS} FROM ${rejects} WHERE rowid IN (${latest}) ORDER BY rowid`,
  )) as Kept[];
  const [[count]] = await engine.query(`SELECT count(*) FROM (${kept})`);
  return { count: Number(count), records: rows.map(recordOf) };
}

/** Why a graph cannot read the records that `stored` has rejected, if it cannot. */
export function whyUnreadable(graph: Graph, stored: Graph): string | undefined {
  const { hasPartitions, format, metadataKeys } = graph;
  if (!hasPartitions && !format.scanning) return `${format.names[0].toUpperCase()} is read only from whole files`;
  if (!hasPartitions && format !== stored.format) return 'they were cut from their files as another format';
  const lost = metadataKeys.find((key) => !KEPT_METADATA.test(key));
  return lost && `METADATA('${lost.replace(':', "', '")}') is not kept with them`;
}

/** Extracts rejected records again, under their own names and numbers. */
export async function readAgain(
  graph: Graph,
  records: readonly RejectedRecord[],
  root: string,
  resources: Resources,
): Promise<Span[]> {
  const source = graph.hasPartitions ? await rejectedMessages(records) : rejectedText(records, root);
  const spans = await lastValueFrom(
    unstored({ ...graph, source }, resources, { finite: true, warn: () => {} }).pipe(toArray()),
  );
  // An element of a JSON array is followed by a record of no bytes, which says that the array is not closed.
  return spans.flatMap((span) => {
    const isRemark = !graph.hasPartitions && span.part.original(span.to - 1).raw.length === 0;
    const to = isRemark ? span.to - 1 : span.to;
    return to > span.from ? [{ ...span, to }] : [];
  });
}
