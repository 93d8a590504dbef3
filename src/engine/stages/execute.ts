import type { QueryResult } from '../../../connectors/duckdb/connection.ts';
import type { StatementOfKind } from '../../sql/statement.ts';
import type { Engine } from '../engine.ts';
import type { Script } from '../protocol.ts';
import type { WarehouseSession } from '../warehouse-session.ts';

/** What a statement about stages may use of its session. */
export interface StageContext {
  readonly engine: Engine;
  readonly warehouse: WarehouseSession;
  readonly script: Script;
  /** Runs another statement in the same session. */
  execute(
    statement: StatementOfKind<'create-pipeline' | 'start-pipeline' | 'stop-pipeline' | 'drop-pipeline' | 'warehouse'>,
  ): Promise<void>;
  show(result: QueryResult | undefined): Promise<void>;
  warn(message: string): void;
}

export async function executeOnStage(_statement: StatementOfKind<'stage'>, _context: StageContext): Promise<void> {}
