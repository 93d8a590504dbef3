import { isRowFailure } from '../../src/core/errors.ts';
import type { Json } from '../../src/core/json.ts';
import { Scratch } from '../../src/core/scratch.ts';
import type { Table, TableRows } from '../../src/core/target.ts';
import { asAppends, firstMerged, streakOf } from '../merge/append.ts';
import type { Reading } from '../merge/counted.ts';
import { type MergeTarget, writeMerging } from '../merge/write.ts';
import type { Connection } from './connection.ts';
import { qualified } from './marks.ts';
import { Catalog } from './merge-catalog.ts';
import { DuckDbMergeTable } from './merge-table.ts';
import { writeRows } from './table-rows.ts';

/** What a commit passes on to the next that has its `firstMerged` table. */
interface Memory {
  /** The transaction under way appends, on a guess. */
  isGuessing?: boolean;
  catalog?: { readonly version: number | undefined; readonly answers: Map<string, unknown> };
}

const memories = new WeakMap<Table, Memory>();
/** The end of the last transaction that has asked to merge into each table. */
const turns = new Map<string, Promise<unknown>>();

function memoryOf(blocks: readonly TableRows[]): Memory {
  const table = firstMerged(blocks);
  const memory = memories.get(table) ?? {};
  memories.set(table, memory);
  return memory;
}

/** DuckDB lets two transactions insert one group, or update and delete one row, so those that merge take turns. */
export function inTurnOn(blocks: readonly TableRows[], transact: () => Promise<void>): Promise<void> {
  const names = blocks.flatMap(({ table, merge }) => (merge ? [qualified(table)] : []));
  const ended = Promise.allSettled(names.map((name) => turns.get(name))).then(() => attempt(blocks, transact));
  for (const name of names) turns.set(name, ended);
  return ended;
}

/** A wrong guess may show as late as COMMIT. */
async function attempt(blocks: readonly TableRows[], transact: () => Promise<void>): Promise<void> {
  const memory = memoryOf(blocks);
  memory.isGuessing = false;
  try {
    await transact();
  } catch (error) {
    // The tables that it made have gone with it.
    memory.catalog = undefined;
    if (!memory.isGuessing || !isRowFailure(error)) throw error;
    streakOf(blocks).refute();
    await attempt(blocks, transact);
  }
}

/**
 * Gives the rows that changed nothing. The caller holds the transaction, whose end on a failure takes the scratch tables too.
 * `version` is that of the schema which the transaction sees, if it is known.
 */
export async function mergeRows(
  connection: Connection,
  blocks: readonly TableRows[],
  reading: Reading,
  version: number | undefined,
): Promise<number[]> {
  const memory = memoryOf(blocks);
  if (version === undefined || memory.catalog?.version !== version) memory.catalog = { version, answers: new Map() };
  const catalog = new Catalog(connection, memory.catalog.answers);
  const run = (sql: string): Promise<Json[][]> => connection.rows(sql);
  const deletes = blocks.some(({ merge }) => merge?.deletes);
  const target: MergeTarget = {
    scratch: new Scratch({ query: run }, 'temporary'),
    append: (block) => writeRows(connection, [block]),
    open: async (table) => new DuckDbMergeTable({ connection, catalog }, table, await catalog.rulesOf(table, deletes)),
    counted: async (table) => ({ table: qualified(table), list: await catalog.countedListOf(table), run }),
  };
  const appends = await asAppends(target, blocks);
  if (appends) {
    memory.isGuessing = true;
    await writeRows(connection, appends);
    streakOf(blocks).note(true);
    return [];
  }
  const skipped = await writeMerging(target, blocks, reading);
  await target.scratch.drop();
  return skipped;
}
