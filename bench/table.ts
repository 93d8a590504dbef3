import { DuckDBInstance } from '@duckdb/node-api';
import { grouped } from '../src/core/names.ts';
import { type Measure, summarise } from './measure.ts';

export function heading(unit: string, peer: string): string {
  return `| Case | ${unit} | Penstock | ${peer} | Speed |\n|---|--:|--:|--:|--:|`;
}

/** One case's line of a Markdown table. The first round of each side is not counted: it warms the caches. */
export function comparison(label: string, count: number, ours: readonly Measure[], theirs: readonly Measure[]): string {
  const [penstock, peer] = [ours, theirs].map((side) => summarise(side.slice(side.length > 1 ? 1 : 0)));
  const cells = [penstock, peer].map(
    ({ seconds, cpuSeconds, peakMegabytes }) =>
      `${seconds.toFixed(2)} s${Number.isNaN(cpuSeconds) ? '' : `, ${cpuSeconds.toFixed(2)} CPU s, ${peakMegabytes.toFixed(0)} MB`}`,
  );
  return `| ${label} | ${grouped(count)} | ${cells.join(' | ')} | ${(peer.seconds / penstock.seconds).toFixed(2)}× |`;
}

/** Throws unless table `t` of a warehouse has the rows of `query`, and if `ordered` in the same order. */
export async function checkRows(
  label: string,
  warehouse: string,
  query: string,
  ordered: boolean,
  setUp = '',
): Promise<void> {
  const instance = await DuckDBInstance.create(warehouse, { access_mode: 'READ_ONLY' });
  const connection = await instance.connect();
  if (setUp) await connection.run(setUp);
  const wrong = await connection.runAndReadAll(
    ordered
      ? `SELECT 1 FROM public.t AS a POSITIONAL JOIN (${query}) AS b WHERE a IS DISTINCT FROM b LIMIT 1`
      : `(FROM public.t EXCEPT ALL ${query}) UNION ALL (${query} EXCEPT ALL FROM public.t) LIMIT 1`,
  );
  connection.closeSync();
  instance.closeSync();
  if (wrong.currentRowCount > 0) throw new Error(`${label}: the table differs from its input`);
}
