import type { QueryResult } from '../../connectors/duckdb/connection.ts';
import { messageOf, PenstockError, StatementError } from '../core/errors.ts';
import { excerpt } from '../sql/excerpt.ts';
import type { Statement } from '../sql/statement.ts';
import type { Engine } from './engine.ts';
import { Follower } from './follower.ts';
import { executeOnPipelines } from './pipeline-statements.ts';
import type { Client, LogLevel, Progress, Script, Sink } from './protocol.ts';
import { executeWithOurFunctions } from './query-functions.ts';
import { executeOnStage } from './stages/execute.ts';
import type { WarehouseSession } from './warehouse-session.ts';

const SHOWN = {
  pipelines: 'SELECT * EXCLUDE (id, name, altered_at) FROM sys.pipelines',
  pipeline_status: 'SELECT * EXCLUDE (files_total, pipeline_id) FROM sys.pipeline_status',
};

/** These, in a sequential script, do not wait for the pipelines started above them. */
const IMMEDIATE: readonly Statement['kind'][] = [
  'create-database',
  'create-pipeline',
  'preview-pipeline',
  'export-pipeline',
  'start-pipeline',
  'start-pipelines',
  'stop-pipeline',
  'stop-pipelines',
];

/** One client's statements, and the pipelines that they started. */
export class Session implements Client {
  private readonly engine: Engine;
  private readonly warehouse: WarehouseSession;
  private readonly sink: Sink;
  private readonly follower: Follower;
  /** That of the statement under way. */
  private cancellation = new AbortController();
  private isInterrupted = false;
  private underWay: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine, warehouse: WarehouseSession, sink: Sink, hearsAll: boolean) {
    this.engine = engine;
    this.warehouse = warehouse;
    this.sink = sink;
    this.follower = new Follower(engine.pipelines, (level, message) => this.log(level, message), hearsAll);
  }

  execute(script: Script): Promise<boolean> {
    const result = this.underWay.then(() => this.engine.whileBusy(() => this.executeAll(script)));
    this.underWay = result;
    return result;
  }

  wait(): Promise<boolean> {
    return this.engine.whileBusy(() => this.follower.wait());
  }

  async progress(): Promise<Progress[]> {
    return this.follower.progress();
  }

  async cancel(): Promise<void> {
    this.cancellation.abort();
    this.warehouse.cancel();
  }

  async interrupt(): Promise<void> {
    this.isInterrupted = true;
    await this.cancel();
    await this.follower.stopOwn();
  }

  async close(): Promise<void> {
    this.isInterrupted = true;
    this.follower.close();
    await this.cancel();
    await this.underWay;
    this.warehouse.close();
  }

  private async executeAll(script: Script): Promise<boolean> {
    let current: Statement | undefined;
    try {
      for (current of this.engine.parser.parse(script.text)) {
        const looksAtResults =
          current.kind === 'warehouse' ? !current.creation?.columns : !IMMEDIATE.includes(current.kind);
        if (script.sequential && looksAtResults) await this.follower.waitForFinite();
        this.cancellation = new AbortController();
        if (this.isInterrupted) break;
        await this.executeOne(current, script);
      }
      return true;
    } catch (error) {
      if (this.isInterrupted) return true;
      const at = error instanceof StatementError ? error.at : current?.at;
      const place = [script.origin, at && `line ${at.line}, column ${at.column}`].filter(Boolean).join(', ');
      const message = error instanceof PenstockError || !(error instanceof Error) ? messageOf(error) : error.stack;
      this.log(
        'error',
        `${place && `${place}: `}${message}${error instanceof StatementError ? excerpt(script.text, error.at) : ''}`,
      );
      return false;
    }
  }

  private async executeOne(statement: Statement, script: Script): Promise<void> {
    const { engine, warehouse, follower } = this;
    if (statement.kind === 'warehouse') {
      const { creation, refusal } = statement;
      if (creation && (await engine.destinations.createTable(creation, script.repeatable === true))) return;
      if (refusal) throw refusal;
      if (await engine.mayReadSystemTables(statement)) await engine.prepareSystemTables();
      return this.show(await executeWithOurFunctions(statement, script, engine, warehouse));
    }
    if (statement.kind === 'show') {
      await engine.prepareSystemTables();
      return this.show(await warehouse.query(SHOWN[statement.view]));
    }
    const context = {
      engine,
      script,
      warehouse,
      follower,
      signal: this.cancellation.signal,
      execute: (inner: Statement) => this.executeOne(inner, script),
      show: (result: QueryResult | undefined) => this.show(result),
      warn: (message: string) => this.log('warning', message),
    };
    return statement.kind === 'stage' ? executeOnStage(statement, context) : executeOnPipelines(statement, context);
  }

  private async show(result: QueryResult | undefined): Promise<void> {
    if (!result) return;
    const { columns, chunks } = result;
    if (columns) await this.sink({ kind: 'columns', names: columns });
    for await (const rows of chunks) {
      if (this.isInterrupted) break;
      await this.sink({ kind: 'rows', rows });
    }
    if (columns) await this.sink({ kind: 'end' });
  }

  private log(level: LogLevel, message: string): void {
    void this.sink({ kind: 'log', level, message });
  }
}
