import type { QueryResult } from '../../connectors/duckdb/connection.ts';
import { StatementError } from '../core/errors.ts';
import { quoteText } from '../core/sql-text.ts';
import type { Defined } from '../plan/functions/queries/expand.ts';
import { reasonOfFailure } from '../plan/functions/queries/failure.ts';
import { REWRITES } from '../plan/functions/rewrites.ts';
import { tokenize } from '../sql/tokens.ts';
import { inspectWarehouseStatement } from '../sql/warehouse-statement.ts';
import type { Engine } from './engine.ts';
import type { Script } from './protocol.ts';
import type { WarehouseSession } from './warehouse-session.ts';

type Statement = Parameters<WarehouseSession['execute']>[0];

const NAMES = [...REWRITES.keys()];
const MAY_CALL = new RegExp(String.raw`\b(?:${NAMES.join('|')})\s*(?:[([]|/\*|--)`, 'i');

/** Listing functions is slow, so a session's answer is kept until a statement may have changed it. */
const lastDefined = new WeakMap<WarehouseSession, { readonly version: number; readonly defined: Defined }>();

async function definedIn(session: WarehouseSession, { warehouse }: Engine): Promise<Defined> {
  const { version } = warehouse.changes;
  const last = lastDefined.get(session);
  if (last && last.version === version) return last.defined;
  const rows = await session.connection.rows<[string, boolean]>(
    `SELECT lower(function_name), bool_and(internal) FROM duckdb_functions()
     WHERE lower(function_name) IN (${NAMES.map(quoteText)}) AND in_search_path(database_name, schema_name) GROUP BY 1`,
  );
  const defined = new Map(rows.map(([name, isBuiltIn]) => [name, { isBuiltIn }]));
  if (version !== undefined) lastDefined.set(session, { version, defined });
  return defined;
}

async function expanded(statement: Statement, engine: Engine, session: WarehouseSession): Promise<Statement> {
  const { expandCalls } = await import('../plan/functions/queries/expand.ts');
  const edits = await expandCalls(statement.text, statement.at, engine.warehouse, () => definedIn(session, engine));
  if (!edits) return statement;
  const text = edits.toString();
  const { creation, file } = statement;
  const moved = creation || file ? inspectWarehouseStatement(tokenize(text), text) : undefined;
  return {
    ...statement,
    text,
    locate: (offset) => edits.locate(offset),
    file: moved?.file,
    // A repeated script knows an object by its definition as written.
    creation: creation && moved?.creation && { ...creation, ifAbsent: moved.creation.ifAbsent },
  };
}

/** Runs a statement for the warehouse, which may call the functions that pipelines have. */
export async function executeWithOurFunctions(
  statement: Statement,
  script: Script,
  engine: Engine,
  session: WarehouseSession,
): Promise<QueryResult | undefined> {
  const { functions } = engine.warehouse;
  // A transaction does not see a function that is registered after it began.
  if (statement.effect === 'begin') await functions.provide();
  const mayCall = session.transaction !== 'aborted' && !statement.creation?.columns && MAY_CALL.test(statement.text);
  const ready = mayCall ? await expanded(statement, engine, session) : statement;
  try {
    return await functions.providing(ready.text, () => session.execute(ready, script));
  } catch (error) {
    const reason = error instanceof StatementError ? reasonOfFailure(error.message) : undefined;
    throw reason ? new StatementError(reason, (error as StatementError).at) : error;
  }
}
