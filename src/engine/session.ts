import { setTimeout as sleep } from 'node:timers/promises';
import type { QueryResult, Shape } from '../../connectors/duckdb/connection.ts';
import { Failure, isTransient, messageOf, PenstockError, StatementError } from '../core/errors.ts';
import { excerpt } from '../sql/excerpt.ts';
import type { Statement } from '../sql/statement.ts';
import { pipelineKey } from '../state/catalog.ts';
import type { Engine } from './engine.ts';
import { Follower } from './follower.ts';
import { executeOnPipelines } from './pipeline-statements.ts';
import type { Client, Fault, LogLevel, Progress, Script, Sink } from './protocol.ts';
import { executeWithOurFunctions } from './query-functions.ts';
import { Denied } from './read-only/denied.ts';
import type { Guard } from './read-only/guard.ts';
import { executeOnStage } from './stages/execute.ts';
import type { ForWarehouse, WarehouseSession } from './warehouse-session.ts';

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

/** Before each further attempt at a creation in a node's script. */
const RETRY_PAUSES_MS = [100, 400, 1600];

export interface SessionOptions {
  readonly isReadOnly?: boolean;
  /** A query's rows are made as the sink takes them, so a failure may come after some. */
  readonly streams?: boolean;
}

/** One client's statements, and the pipelines that they started. */
export class Session implements Client {
  /** The rows that its last statement wrote, or else gave. */
  rowCount = 0;
  private readonly engine: Engine;
  private readonly guard: Guard | undefined;
  private readonly warehouse: WarehouseSession;
  private readonly sink: Sink;
  private readonly follower: Follower;
  /** That of the script under way. */
  private cancellation = new AbortController();
  private isInterrupted = false;
  private isLent = false;
  private underWay: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine, warehouse: WarehouseSession, sink: Sink, hearsAll: boolean, guard?: Guard) {
    this.engine = engine;
    this.guard = guard;
    this.warehouse = warehouse;
    this.sink = sink;
    this.follower = new Follower(
      engine.pipelines,
      (level, message, pipeline) => this.log(level, message, { pipeline }),
      hearsAll,
    );
  }

  get transaction(): WarehouseSession['transaction'] {
    return this.warehouse.transaction;
  }

  /** Given `statements`, it runs those, and the script's text is only what they point into. */
  execute(script: Script, statements?: readonly Statement[]): Promise<boolean> {
    return this.inTurn(() => this.executeAll(script, statements));
  }

  /** What a statement would take and give, as far as that is known without running it. */
  describe(statement: Statement, script: Script): Promise<Shape> {
    return this.inTurn(async () => {
      const { engine, warehouse } = this;
      if (statement.kind === 'export-pipeline') return { parameters: [], columns: ['definition'] };
      if (statement.kind === 'show') {
        await engine.prepareSystemTables();
        return warehouse.connection.shapeOf(SHOWN[statement.view]);
      }
      let shape: Shape = { parameters: [] };
      if (statement.kind !== 'warehouse' || !/^(query|write)$/.test(statement.effect)) return shape;
      if (await engine.mayReadSystemTables(statement)) await engine.prepareSystemTables();
      await this.guarded(statement, async (allowed) => {
        warehouse.onlyDescribe = (described) => {
          shape = described;
        };
        await executeWithOurFunctions(allowed, script, engine, warehouse).finally(() => {
          warehouse.onlyDescribe = undefined;
        });
      });
      return shape;
    });
  }

  /** A session on the same connection, and so with the same temporary tables and settings. It needs no closing. */
  borrower(sink: Sink): Session {
    return new Session(this.engine, this.warehouse, sink, false, this.guard);
  }

  abortTransaction(): Promise<void> {
    return this.inTurn(() => this.warehouse.abortTransaction());
  }

  wait(): Promise<boolean> {
    return this.engine.whileBusy(() => this.follower.wait());
  }

  async progress(): Promise<Progress[]> {
    return this.follower.progress();
  }

  async cancel(): Promise<void> {
    this.cancellation.abort();
    if (!this.isLent) this.warehouse.cancel();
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

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.underWay.then(() => {
      this.cancellation = new AbortController();
      this.warehouse.signal = this.cancellation.signal;
      return this.engine.whileBusy(work);
    });
    this.underWay = result.catch(() => {});
    return result;
  }

  private async executeAll(script: Script, given: readonly Statement[] | undefined): Promise<boolean> {
    let current: Statement | undefined;
    try {
      const statements = given ?? this.engine.parser.parse(script.text);
      if (script.parameters && !takesParameters(statements))
        throw new PenstockError('Parameters are for a single query, INSERT, UPDATE, DELETE or MERGE.');
      for (current of statements) {
        const looksAtResults =
          current.kind === 'warehouse' ? !current.creation?.columns : !IMMEDIATE.includes(current.kind);
        if (script.sequential && looksAtResults) await this.follower.waitForFinite(this.cancellation.signal);
        if (this.isInterrupted) break;
        this.cancellation.signal.throwIfAborted();
        this.rowCount = 0;
        await this.executeRetrying(current, script);
      }
      return true;
    } catch (thrown) {
      if (this.isInterrupted) return true;
      const { aborted, reason } = this.cancellation.signal;
      const error = aborted && thrown === reason ? new PenstockError('The statement was cancelled.') : thrown;
      const kind = error instanceof Denied ? 'denied' : aborted ? 'cancelled' : 'mistake';
      const at = error instanceof StatementError ? error.at : current?.at;
      const place = [script.origin, at && `line ${at.line}, column ${at.column}`].filter(Boolean).join(', ');
      const message = error instanceof PenstockError || !(error instanceof Error) ? messageOf(error) : error.stack;
      this.log(
        'error',
        `${place && `${place}: `}${message}${error instanceof StatementError ? excerpt(script.text, error.at) : ''}`,
        { fault: { kind, message: messageOf(error), at } },
      );
      return false;
    }
  }

  /** A target may end the session of a node that starts while others commit, and that must not end the node. */
  private async executeRetrying(statement: Statement, script: Script): Promise<void> {
    const creates = statement.kind === 'warehouse' ? statement.creation : statement.kind === 'create-pipeline';
    const mayRepeat = creates && script.repeatable && this.engine.pipelines.planner.cluster && !this.transaction;
    for (const pause of mayRepeat ? RETRY_PAUSES_MS : []) {
      try {
        return await this.executeOne(statement, script);
      } catch (error) {
        if (!(error instanceof Failure) || !isTransient(error)) throw error;
        this.log('warning', `${error.message}; retrying`);
      }
      await sleep(pause);
      this.cancellation.signal.throwIfAborted();
    }
    return this.executeOne(statement, script);
  }

  private async executeOne(statement: Statement, script: Script): Promise<void> {
    const { engine, warehouse, follower } = this;
    const show = (result: QueryResult | undefined): Promise<void> => this.show(result, script);
    engine.pipelines.planner.cluster?.checkStatement(statement, script.repeatable === true);
    if (statement.kind === 'warehouse') {
      if (await engine.mayReadSystemTables(statement)) await engine.prepareSystemTables();
      return this.guarded(statement, async (allowed) => {
        const { creation, refusal } = allowed;
        if (creation && (await engine.destinations.createTable(creation, script.repeatable === true))) return;
        if (refusal) throw refusal;
        await engine.destinations.refuseTablesIn(allowed.text);
        await show(await executeWithOurFunctions(allowed, script, engine, warehouse));
      });
    }
    if (statement.kind === 'show') {
      await engine.prepareSystemTables();
      return show(await warehouse.query(SHOWN[statement.view]));
    }
    if (this.guard) throw new Denied('run this statement');
    const context = {
      engine,
      script,
      warehouse,
      follower,
      signal: this.cancellation.signal,
      execute: (inner: Statement) => this.executeOne(inner, script),
      show,
      warn: (message: string) => this.log('warning', message),
    };
    if (statement.kind === 'stage') return executeOnStage(statement, context);
    // Before, since the process may be killed while a stop waits for its target, and after, since a start may be ahead of it.
    if (!warehouse.transaction) await this.keepStopped(statement, false);
    await this.lending(executeOnPipelines(statement, context), script);
    await this.keepStopped(statement, true);
  }

  private async lending(work: Promise<void>, { meanwhile }: Script): Promise<void> {
    if (!meanwhile) return work;
    this.isLent = true;
    await meanwhile(work).finally(() => {
      this.isLent = false;
      this.warehouse.signal = this.cancellation.signal;
    });
  }

  private guarded(statement: ForWarehouse, run: (allowed: ForWarehouse) => Promise<void>): Promise<void> {
    return this.guard ? this.guard.run(statement, run) : run(statement);
  }

  private async keepStopped(statement: Statement, isDone: boolean): Promise<void> {
    if (statement.kind !== 'stop-pipeline' && statement.kind !== 'stop-pipelines') return;
    const named = statement.kind === 'stop-pipeline' ? statement.pipeline : undefined;
    const database = named?.database ?? (await this.warehouse.currentDatabase());
    const { runs } = this.engine.pipelines;
    await runs.keepStopped(
      (each) =>
        !(isDone && runs.of(each)) && pipelineKey(each) === pipelineKey({ database, name: named?.name ?? each.name }),
    );
  }

  private async show(result: QueryResult | undefined, script: Script): Promise<void> {
    if (!result) return;
    const { take, maxRows = Number.POSITIVE_INFINITY } = script;
    if (take && result.columns) return take(result);
    const { columns, types, changed, chunks } = result;
    if (columns) await this.sink({ kind: 'columns', names: columns, types });
    let count = 0;
    for await (const rows of chunks) {
      if (this.isInterrupted) break;
      this.cancellation.signal.throwIfAborted();
      await this.sink({ kind: 'rows', rows: rows.slice(0, maxRows - count) });
      count += rows.length;
      if (count > maxRows) break;
    }
    this.rowCount = changed ?? Math.min(count, maxRows);
    if (columns) await this.sink({ kind: 'end', isCut: count > maxRows || undefined });
  }

  private log(level: LogLevel, message: string, more?: { pipeline?: string; fault?: Fault }): void {
    void this.sink({ kind: 'log', level, message, ...more });
  }
}

function takesParameters([first, ...others]: readonly Statement[]): boolean {
  return others.length === 0 && first?.kind === 'warehouse' && /^(query|write)$/.test(first.effect) && !first.file;
}
