import type { Rejection } from '../../core/format.ts';
import type { Json } from '../../core/json.ts';
import type { Span } from '../../core/part.ts';
import { DEFAULT_DATABASE } from '../../core/pipeline-label.ts';
import { ROW_NUMBER, type SqlEngine } from '../../core/sql-engine.ts';
import { quoteName } from '../../core/sql-text.ts';
import { type TableRows, tableLabel } from '../../core/target.ts';
import type { Graph } from '../../plan/graph.ts';
import { screened } from '../../runtime/preview.ts';

/** By column, each value as JSON or as one of the words below. A column that it lacks is NULL. */
export type Row = ReadonlyMap<string, string>;

const DEFAULT = 'DEFAULT';
export const VOLATILE = 'VOLATILE';

/** What a definition makes of one record. */
export interface Outcome {
  readonly sourceName: string;
  readonly recordNumber: number;
  readonly rejection?: Rejection;
  /** By table. A filtered record has none. */
  readonly rows: Map<string, Row[]>;
}

/** By a key that is the same for a record under every definition. */
export type Outcomes = Map<string, Outcome>;

export async function outcomesOf(graph: Graph, spans: readonly Span[], engine: SqlEngine): Promise<Outcomes> {
  const outcomes: Outcomes = new Map();
  const seen = new Map<string, number>();
  for await (const { batch, staged } of screened(graph, spans)) {
    const inBatch = Array.from({ length: batch.rowCount }, (_, index): Outcome => {
      const { part, row } = batch.locate(index);
      const [sourceName, recordNumber] = [part.read.name, part.recordNumber(row)];
      const outcome = { sourceName, recordNumber, rejection: batch.rejections.get(index), rows: new Map() };
      // A line may hold many records, and their bytes move with the character set.
      const line = `${recordNumber} ${sourceName}`;
      seen.set(line, (seen.get(line) ?? 0) + 1);
      outcomes.set(`${seen.get(line)} ${line}`, outcome);
      return outcome;
    });
    for (const block of staged.rows) {
      const { database, connection } = block.table;
      const table = (connection || database === DEFAULT_DATABASE ? '' : `${database}.`) + tableLabel(block.table);
      for (const [index, row] of await rowsOf(block, engine)) {
        const { rows } = inBatch[index];
        if (rows.get(table)?.push(row) === undefined) rows.set(table, [row]);
      }
    }
  }
  return outcomes;
}

/** A block's rows, each after its record's number in the batch. For a rollup, the group that each record is counted in. */
async function rowsOf(block: TableRows, engine: SqlEngine): Promise<[number, Row][]> {
  const { table, records, merge } = block;
  const groups = merge?.key.columns ?? [];
  const { columns, query } = records
    ? { columns: groups, query: `SELECT ${[ROW_NUMBER, ...groups.map(quoteName)]} FROM (${records}) ORDER BY ALL` }
    : (block.shown ?? block);
  const defaults = table.columns
    .filter(({ name, hasDefault, generated }) => hasDefault && !generated && !block.columns.includes(name))
    .map(({ name }): [string, string] => [name, DEFAULT]);
  // What differs between two runs of one definition, as now() does, says nothing of a change.
  const [rows, again] = [await engine.query(query), await engine.query(query)];
  const isVolatile = columns.map((_, index) =>
    rows.some((row, at) => JSON.stringify(row[index + 1]) !== JSON.stringify(again[at]?.[index + 1])),
  );
  const entryOf = (value: Json, index: number): [string, string][] => {
    if (isVolatile[index]) return [[columns[index], VOLATILE]];
    const isPlainWrite = index >= block.columns.length && value === false;
    return value === null || isPlainWrite ? [] : [[columns[index], JSON.stringify(value)]];
  };
  return rows.map(([index, ...values]) => [Number(index), new Map([...values.flatMap(entryOf), ...defaults])]);
}
