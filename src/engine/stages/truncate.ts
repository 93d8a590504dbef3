import { CopyLedger } from '../../../connectors/duckdb/copy-ledger.ts';
import { markIn } from '../../../connectors/duckdb/marks.ts';
import type { StageStatementOf } from '../../sql/databend/statement.ts';
import type { Statement, WarehouseStatement } from '../../sql/statement.ts';
import type { StageContext } from './execute.ts';

/** Empties a table and, in the same transaction, forgets the files that COPY loaded into it. */
export async function truncate(
  statement: Statement & StageStatementOf<'truncate'>,
  context: StageContext,
): Promise<void> {
  const { text, at, inner } = statement;
  const run = (sql: string, effect: WarehouseStatement['effect']): Promise<void> =>
    context.execute({ kind: 'warehouse', effect, text: sql, at });
  const clearing = context.warehouse.transaction === 'aborted' ? undefined : await clearingOf(statement.table, context);
  if (!clearing) return context.execute({ ...inner, text, at });
  const isOwn = !context.warehouse.transaction;
  if (isOwn) await run('BEGIN', 'begin');
  try {
    await context.execute({ ...inner, text, at });
    await run(clearing, 'write');
  } catch (error) {
    if (isOwn) await run('ROLLBACK', 'rollback');
    throw error;
  }
  if (isOwn) await run('COMMIT', 'commit');
}

async function clearingOf(written: readonly string[], { warehouse }: StageContext): Promise<string | undefined> {
  const table = await warehouse.findTable(written);
  const mark = markIn(table?.comment ?? null);
  if (!table || !mark) return undefined;
  const ledger = new CopyLedger(warehouse.connection, table.database);
  return (await ledger.exists()) ? ledger.clearing(table, mark) : undefined;
}
