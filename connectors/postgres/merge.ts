import { Scratch } from '../../src/core/scratch.ts';
import type { SqlEngine } from '../../src/core/sql-engine.ts';
import type { Table, TableRows } from '../../src/core/target.ts';
import { writeMerging } from '../merge/write.ts';
import { rulesOf } from './merge-keys.ts';
import { PostgresMergeTable } from './merge-table.ts';
import { LOCK_CLASS } from './own-schema.ts';
import type { Session } from './session.ts';
import { Shipment } from './shipment.ts';
import type { ServerTable } from './tables.ts';

/** Writes a commit's blocks, and gives the rows that changed nothing. The caller holds the transaction. */
export async function mergeRows(
  session: Session,
  engine: SqlEngine,
  blocks: readonly TableRows[],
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
  return writeMerging({ scratch, open, append }, blocks).finally(() => scratch.drop());
}
