import { isRowFailure } from '../../src/core/errors.ts';
import { Scratch } from '../../src/core/scratch.ts';
import type { SqlEngine } from '../../src/core/sql-engine.ts';
import type { Table, TableRows } from '../../src/core/target.ts';
import { asAppends, streakOf } from '../merge/append.ts';
import { COUNTED_COLUMNS, type CountedList, countedName, type Reading } from '../merge/counted.ts';
import { type MergeTarget, writeMerging } from '../merge/write.ts';
import { isPlain, type Rules, rulesOf } from './merge-keys.ts';
import { ensureOwnTable, PostgresMergeTable } from './merge-table.ts';
import { LOCK_CLASS, OWN_SCHEMA } from './own-schema.ts';
import type { Session } from './session.ts';
import { Shipment } from './shipment.ts';
import type { ServerTable } from './tables.ts';

interface PostgresMergeTarget extends MergeTarget {
  open(table: Table): Promise<PostgresMergeTable>;
}

async function countedList(session: Session, table: ServerTable): Promise<CountedList> {
  const list = `${OWN_SCHEMA}.${countedName(table.description.identity)}`;
  await ensureOwnTable(session, list, `CREATE TABLE ${list} (${COUNTED_COLUMNS})`);
  return { table: table.sql, list, run: async (sql) => (await session.query<object>(sql)).map(Object.values) };
}

/** Appends the blocks on a guess that their keys are new, and says whether they were. */
async function appendsAll(
  session: Session,
  target: PostgresMergeTarget,
  blocks: readonly TableRows[],
): Promise<boolean> {
  const appends = await asAppends(target, blocks);
  if (!appends) return false;
  // A trigger may do what no rollback undoes, and a deferred key refuses too late.
  for (const { table } of blocks) if (!isPlain((await target.open(table)).rules)) return false;
  await session.query('SAVEPOINT append');
  try {
    for (const block of appends) await target.append(block);
    streakOf(blocks).note(true);
    return true;
  } catch (error) {
    if (!isRowFailure(error)) throw error;
    await session.query('ROLLBACK TO append');
    streakOf(blocks).refute();
    return false;
  }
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
  // The planner needs little more of a staged batch than its size, so ANALYZE takes its smallest sample.
  await session.query(`SET LOCAL extra_float_digits = 3; SET LOCAL default_statistics_target = 1; ${locks.join(';')}`);
  const known = new Map<ServerTable, Rules>();
  const open = async (planned: Table): Promise<PostgresMergeTable> => {
    const table = await tableOf(planned);
    const rules = known.get(table) ?? (await rulesOf(session, table.oid));
    known.set(table, rules);
    return new PostgresMergeTable({ session, engine, scratch }, table, rules);
  };
  const append = async (block: TableRows): Promise<void> =>
    new Shipment(session, engine, await tableOf(block.table), block).append();
  const counted = async (planned: Table): Promise<CountedList> => countedList(session, await tableOf(planned));
  const target = { scratch, open, append, counted };
  if (await appendsAll(session, target, blocks)) return [];
  return writeMerging(target, blocks, reading).finally(() => scratch.drop());
}
