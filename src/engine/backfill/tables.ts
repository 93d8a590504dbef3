import { StatementError } from '../../core/errors.ts';
import { type Table, tableLabel } from '../../core/target.ts';
import { located } from '../../plan/lower/lowering.ts';
import type { BackfillTable } from '../../sql/statement.ts';
import type { Subject } from '../audit/books.ts';

/** The same for a table however it is spelled. */
const identityOf = (table: Table): string => `${table.database}.${tableLabel(table)}`;

/** Pairs each table of a backfill with the blocks that load it, by those blocks' spelling of their own table. */
export async function tablesOf(
  { engine, entry, graph }: Subject,
  given: readonly BackfillTable[],
): Promise<{ readonly into: BackfillTable[]; readonly identities: string[] }> {
  const blocks = engine.pipelines.planner.statementOf(entry).spec.into;
  const owned = graph.tables.map(identityOf);
  const into = new Map<string, BackfillTable>();
  const identities: string[] = [];
  for (const { table, own, at } of given) {
    const identify = async (name: readonly string[]): Promise<string> =>
      identityOf(await located(at, () => graph.target.describeTable(name)));
    const wanted = await identify(table);
    const replaced = own ? await identify(own) : new Set(owned).size === 1 ? owned[0] : wanted;
    if (!owned.includes(replaced)) {
      const all = [...new Set(blocks.map((block) => block.table.join('.')))];
      throw new StatementError(
        `Pipeline ${entry.name} loads ${all.join(' and ')}. Say which ${table.join('.')} stands for, as in INTO ${table.join('.')} FOR ${all[0]}.`,
        at,
      );
    }
    const pair = JSON.stringify([wanted, replaced]);
    if (identities.includes(pair)) throw new StatementError(`${table.join('.')} is given twice.`, at);
    identities.push(pair);
    for (const block of blocks.filter((_, index) => owned[index] === replaced))
      into.set(JSON.stringify([wanted, block.table]), { table, own: block.table, at });
  }
  return { into: [...into.values()], identities: identities.sort() };
}
