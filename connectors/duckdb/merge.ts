import { Scratch } from '../../src/core/scratch.ts';
import type { Table, TableRows } from '../../src/core/target.ts';
import { COUNTED_COLUMNS, type CountedList, countedName, type Reading } from '../merge/counted.ts';
import { writeMerging } from '../merge/write.ts';
import type { Connection } from './connection.ts';
import { constraintsOf } from './constraints.ts';
import { qualified } from './marks.ts';
import { DuckDbMergeTable } from './merge-table.ts';
import { ownIn } from './schema.ts';
import { writeRows } from './table-rows.ts';
import { markOf } from './tables.ts';

/** The end of the last transaction that has asked to merge into each table. */
const turns = new Map<string, Promise<unknown>>();

/** DuckDB lets two transactions insert one group, or update and delete one row, so those that merge take turns. */
export function inTurnOn(blocks: readonly TableRows[], transact: () => Promise<void>): Promise<void> {
  const names = blocks.flatMap(({ table, merge }) => (merge ? [qualified(table)] : []));
  const ended = Promise.allSettled(names.map((name) => turns.get(name))).then(transact);
  for (const name of names) turns.set(name, ended);
  return ended;
}

async function countedList(connection: Connection, table: Table): Promise<CountedList> {
  const list = `${ownIn(table.database)}.${countedName(await markOf(connection, table))}`;
  await connection.run(`CREATE TABLE IF NOT EXISTS ${list} (${COUNTED_COLUMNS})`);
  return { table: qualified(table), list, run: (sql) => connection.rows(sql) };
}

/** Gives the rows that changed nothing. The caller holds the transaction, whose end on a failure takes the scratch tables too. */
export async function mergeRows(
  connection: Connection,
  blocks: readonly TableRows[],
  reading: Reading,
): Promise<number[]> {
  const scratch = new Scratch({ query: (sql) => connection.rows(sql) }, 'temporary');
  const skipped = await writeMerging(
    {
      scratch,
      append: (block) => writeRows(connection, [block]),
      open: async (table) => new DuckDbMergeTable(connection, table, await constraintsOf(connection, table)),
      counted: (table) => countedList(connection, table),
    },
    blocks,
    reading,
  );
  await scratch.drop();
  return skipped;
}
