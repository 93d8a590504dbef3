import { Scratch } from '../../src/core/scratch.ts';
import type { SqlEngine } from '../../src/core/sql-engine.ts';
import type { Table, TableRows } from '../../src/core/target.ts';
import { COUNTED_COLUMNS, type CountedList, countedName, type Reading } from '../merge/counted.ts';
import { writeMerging } from '../merge/write.ts';
import { rulesOf } from './merge-keys.ts';
import { ensureOwnTable, PostgresMergeTable } from './merge-table.ts';
import { LOCK_CLASS, OWN_SCHEMA } from './own-schema.ts';
import type { Session } from './session.ts';
import { Shipment } from './shipment.ts';
import type { ServerTable } from './tables.ts';

async function countedList(session: Session, table: ServerTable): Promise<CountedList> {
  const list = `${OWN_SCHEMA}.${countedName(table.description.identity)}`;
  await ensureOwnTable(session, list, `CREATE TABLE ${list} (${COUNTED_COLUMNS})`);
  return { table: table.sql, list, run: async (sql) => (await session.query<object>(sql)).map(Object.values) };
}

/** Writes a commit's blocks, and gives the rows that changed nothing. The caller holds the transaction. */
export async function mergeRows(
  session: Session,
  engine: SqlEngine,
  blocks: readonly TableRows[],
  reading: Reading,
  tableOf: (planned: Table) => Promise<ServerTable>,
): Promise<number[]> {
  const scratch = new Scratch(engine);
  const oids: number[] = [];
  for (const { table, merge } of blocks) if (merge) oids.push((await tableOf(table)).oid);
  // A row that is not there yet cannot be locked, so merges into one table take turns.
  const locks = oids.sort().map((oid) => `SELECT pg_advisory_xact_lock(${LOCK_CLASS + 1}, ${oid | 0})`);
  await session.query(`SET LOCAL extra_float_digits = 3; ${locks.join(';')}`);
  const open = async (planned: Table): Promise<PostgresMergeTable> => {
    const table = await tableOf(planned);
    return new PostgresMergeTable({ session, engine, scratch }, table, await rulesOf(session, table.oid));
  };
  const append = async (block: TableRows): Promise<void> =>
    new Shipment(session, engine, await tableOf(block.table), block).append();
  const counted = async (planned: Table): Promise<CountedList> => countedList(session, await tableOf(planned));
  const merged = await writeMerging({ scratch, open, append, counted }, blocks, reading).finally(() => scratch.drop());
  return merged.skipped;
}
