import { hash } from 'node:crypto';
import { Failure } from '../../src/core/errors.ts';
import type { Horizon } from '../../src/core/stream.ts';
import { type Advance, type Table, tableLabel } from '../../src/core/target.ts';
import type { MarkOrigin } from '../files/mark.ts';

// Horizons go with their pipeline, and sums stay with their table. So a rollup's table has a list of its own,
// of the parts of streams that it has counted. The SQL here is both DuckDB's and PostgreSQL's.

/** Whose commit it is, and what it has read. */
export interface Reading {
  readonly pipelineId: string;
  readonly advances: readonly Advance[];
}

/** A rollup's table and its list, as SQL names them, in a commit's open transaction. */
export interface CountedList {
  readonly table: string;
  readonly list: string;
  run(sql: string): Promise<readonly (readonly unknown[])[]>;
}

export const COUNTED_COLUMNS =
  'stream TEXT, pipeline TEXT, since BIGINT NOT NULL, until BIGINT NOT NULL, PRIMARY KEY (stream, pipeline)';

/** Deployed lists have these, so this must never change. */
const digest = (...parts: unknown[]): string => hash('sha256', JSON.stringify(parts)).slice(0, 24);

/** `identity` differs once the table is made again. */
export const countedName = (identity: string | undefined): string => `counted_${digest(identity)}`;

/** What any pipeline would know the stream by. A file may be renamed, or put in place again under its name. */
function keysOf({ name, place: { source } }: Horizon): string[] {
  // A partition has its topic's id.
  if (typeof source === 'string') return [digest(name, source)];
  const { identity, version } = (source ?? {}) as MarkOrigin;
  // All inline texts have this name.
  if (name === 'inline') return [digest(name, version)];
  return identity === undefined ? [digest(name)] : [digest(name), digest('file', identity)];
}

/** Adds what a commit counts to the list, before its rows are written. It refuses what another pipeline has counted. */
export async function noteCounted(
  planned: Table,
  { table, list, run }: CountedList,
  { pipelineId, advances }: Reading,
): Promise<void> {
  const parts = advances.flatMap(({ from, to }) =>
    to.loaded > (from?.loaded ?? 0)
      ? keysOf(to).map((key) => ({ key, name: to.name, since: from?.place.position ?? 0, until: to.place.position }))
      : [],
  );
  if (parts.length === 0) return;
  const pipeline = `'${digest(pipelineId)}'`;
  if ((await run(`SELECT 1 FROM ${table} LIMIT 1`)).length === 0) await run(`DELETE FROM ${list}`);
  const others = new Map<unknown, number[][]>();
  for (const [key, ...range] of await run(
    `SELECT stream, since, until FROM ${list} WHERE pipeline <> ${pipeline} AND stream IN (${parts.map(({ key }) => `'${key}'`)})`,
  ))
    others.set(key, [...(others.get(key) ?? []), range.map(Number)]);
  const twice = parts.find(({ key, since, until }) =>
    others.get(key)?.some(([from, to]) => from < until && since < to),
  );
  if (twice)
    throw new Failure(
      'fatal',
      `${tableLabel(planned)} holds the sums of ${twice.name} from another pipeline, or from one that was dropped, and would count its records twice. To count afresh, drop the table's pipelines, empty it and create them again. To roll one source up in several ways, give one pipeline several INTO blocks. If those records are not in its sums, empty ${list}.`,
    );
  const given = `(VALUES ${parts.map(({ key, since, until }) => `('${key}', ${since}, ${until})`)}) AS given (stream, since, until)`;
  await run(
    `INSERT INTO ${list} AS stored SELECT stream, ${pipeline}, min(since), max(until) FROM ${given} GROUP BY stream
     ON CONFLICT (stream, pipeline) DO UPDATE SET since = least(stored.since, excluded.since), until = greatest(stored.until, excluded.until)`,
  );
}
