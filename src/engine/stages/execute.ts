import type { QueryResult } from '../../../connectors/duckdb/connection.ts';
import { PenstockError } from '../../core/errors.ts';
import type { Statement, StatementOfKind } from '../../sql/statement.ts';
import type { Engine } from '../engine.ts';
import type { Script } from '../protocol.ts';
import type { WarehouseSession } from '../warehouse-session.ts';

/** What a statement about stages may use of its session. */
export interface StageContext {
  readonly engine: Engine;
  readonly warehouse: WarehouseSession;
  readonly script: Script;
  /** Aborted when the statement is cancelled. */
  readonly signal: AbortSignal;
  /** Runs another statement in the same session. */
  execute(statement: Statement): Promise<void>;
  show(result: QueryResult | undefined): Promise<void>;
  warn(message: string): void;
}

export async function executeOnStage(statement: StatementOfKind<'stage'>, context: StageContext): Promise<void> {
  if (context.warehouse.transaction && !['show', 'list', 'truncate'].includes(statement.action))
    throw new PenstockError('A statement that uses or defines a stage cannot be part of a transaction. COMMIT first.');
  try {
    await dispatch(statement, context);
  } catch (error) {
    throw context.signal.aborted ? new PenstockError('The statement was cancelled.') : error;
  }
}

async function dispatch(statement: StatementOfKind<'stage'>, context: StageContext): Promise<void> {
  switch (statement.action) {
    case 'create':
    case 'drop':
    case 'show':
      return (await import('./objects.ts')).executeOnObject(statement, context);
    case 'list':
      return (await import('./list.ts')).list(statement.origin, context);
    case 'query':
      return (await import('./query.ts')).query(statement, context);
    case 'copy':
      return (await import('./copy.ts')).copyInto(statement.copy, context);
    case 'create-pipe':
      return (await import('./pipe.ts')).createPipe(statement, context);
    case 'truncate':
      return (await import('./truncate.ts')).truncate(statement, context);
  }
}
