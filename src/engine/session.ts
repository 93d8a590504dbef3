import { Subscription } from 'rxjs';
import type { QueryResult } from '../../connectors/duckdb/connection.ts';
import { messageOf, PenstockError, StatementError } from '../core/errors.ts';
import { grouped, plural } from '../core/names.ts';
import type { RunEnd } from '../runtime/pipeline-run.ts';
import { preview } from '../runtime/preview.ts';
import { excerpt } from '../sql/excerpt.ts';
import type { Statement, StatementOfKind } from '../sql/statement.ts';
import type { Engine } from './engine.ts';
import type { Client, Progress, Script, Sink } from './protocol.ts';
import { withOurFunctions } from './query-functions.ts';
import { executeOnStage } from './stages/execute.ts';
import { progressOf } from './status.ts';
import type { WarehouseSession } from './warehouse-session.ts';

const PREVIEW_RECORDS = 10;

/** One client's statements, and the pipelines that they started. */
export class Session implements Client {
  private readonly engine: Engine;
  private readonly warehouse: WarehouseSession;
  private readonly sink: Sink;
  /** By name in lower case: whether this session started it, and did not find it running. */
  private readonly followed = new Map<string, boolean>();
  private readonly failed = new Set<string>();
  private readonly subscription = new Subscription();
  private isInterrupted = false;
  private underWay: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine, warehouse: WarehouseSession, sink: Sink, hearsAll: boolean) {
    const { warnings, ends } = engine.pipelines;
    const hears = (pipeline: string): boolean => hearsAll || this.followed.has(pipeline.toLowerCase());
    this.engine = engine;
    this.warehouse = warehouse;
    this.sink = sink;
    this.subscription.add(
      warnings.subscribe(({ pipeline, message }) => hears(pipeline) && this.log('warning', `${pipeline}: ${message}`)),
    );
    this.subscription.add(ends.subscribe(({ pipeline, end }) => hears(pipeline) && this.onEnd(pipeline, end)));
  }

  execute(script: Script): Promise<boolean> {
    const result = this.underWay.then(() => this.engine.whileBusy(() => this.executeAll(script)));
    this.underWay = result;
    return result;
  }

  async wait(): Promise<boolean> {
    await this.engine.whileBusy(() =>
      Promise.all(Array.from(this.followed.keys(), (name) => this.engine.pipelines.whenEnded(name))),
    );
    return this.failed.size === 0;
  }

  async progress(): Promise<Progress[]> {
    const { pipelines } = this.engine;
    const isShown = (name: string): boolean => this.followed.has(name) && pipelines.running.has(name);
    return pipelines
      .all()
      .filter(({ name }) => isShown(name.toLowerCase()))
      .map((entry) => progressOf(pipelines, entry));
  }

  async cancel(): Promise<void> {
    this.warehouse.cancel();
  }

  async interrupt(): Promise<void> {
    this.isInterrupted = true;
    this.warehouse.cancel();
    const own = [...this.followed].filter(([, isOwn]) => isOwn);
    await this.engine.pipelines.stopNamed(own.map(([name]) => name));
  }

  async close(): Promise<void> {
    this.isInterrupted = true;
    this.subscription.unsubscribe();
    this.warehouse.cancel();
    await this.underWay;
    this.warehouse.close();
  }

  private async executeAll(script: Script): Promise<boolean> {
    let current: Statement | undefined;
    try {
      for (current of this.engine.parser.parse(script.text)) {
        const looksAtResults =
          current.kind === 'warehouse'
            ? !current.creation?.columns
            : ['show', 'drop-pipeline', 'set-offsets'].includes(current.kind);
        if (script.sequential && looksAtResults) await this.waitForFinite();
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
    const { engine } = this;
    const { pipelines } = engine;
    if (statement.kind === 'warehouse') {
      if (await engine.mayReadSystemTables(statement)) await engine.prepareSystemTables();
      return this.show(await this.warehouse.execute(await withOurFunctions(statement, engine), script));
    }
    if (statement.kind === 'stage') {
      return executeOnStage(statement, {
        engine,
        script,
        warehouse: this.warehouse,
        execute: (inner) => this.executeOne(inner, script),
        show: (result) => this.show(result),
        warn: (message) => this.log('warning', message),
      });
    }
    if (statement.kind === 'show') {
      await engine.prepareSystemTables();
      return this.show(await this.warehouse.query(`FROM sys.${statement.view}`));
    }
    if (this.warehouse.transaction)
      throw new PenstockError('A statement about pipelines cannot be part of a transaction. COMMIT first.');
    if ('spec' in statement) await this.warehouse.checkDefaultSchema(statement.spec?.into ?? []);
    switch (statement.kind) {
      case 'create-pipeline':
        return pipelines.create(statement, script.directory, script.repeatable === true);
      case 'preview-pipeline':
        return this.preview(statement, script);
      case 'start-pipeline':
        return this.start(statement, script);
      case 'set-offsets':
        return pipelines.setOffsets(statement);
      case 'stop-pipeline':
        return pipelines.stopNamed([pipelines.get(statement.pipeline).name]);
      case 'drop-pipeline':
        for (const pipeline of statement.pipelines) await pipelines.drop(pipeline, statement.ifExists);
    }
  }

  private async start(
    { pipeline, errorLimit }: StatementOfKind<'start-pipeline'>,
    { untilIdle, sequential }: Script,
  ): Promise<void> {
    const { pipelines } = this.engine;
    const key = pipeline.name.toLowerCase();
    const running = pipelines.running.get(key);
    if (running?.isFinite && sequential) await pipelines.whenEnded(key);
    // Another process runs it without end. Catching up takes a run that ends, and then that one goes on.
    const borrowed = untilIdle && running && !running.isFinite ? running : undefined;
    this.followed.set(key, true);
    this.failed.delete(key);
    if (borrowed) {
      await pipelines.catchUp(pipeline, { errorLimit, untilIdle }, borrowed.options);
      this.followed.delete(key);
    } else if (!(await pipelines.start(pipeline, { errorLimit, untilIdle }))) {
      this.followed.set(key, false);
      this.log('info', `${pipeline.name}: already running`);
    }
  }

  private async preview(
    { pipeline, spec, limit = PREVIEW_RECORDS }: StatementOfKind<'preview-pipeline'>,
    { directory }: Script,
  ): Promise<void> {
    const { pipelines, warehouse, resources } = this.engine;
    const graph = await (spec
      ? pipelines.plan({ name: pipeline.name, spec, directory })
      : pipelines.planStored(pipelines.get(pipeline)));
    for (const { columns, rows } of await preview(graph, limit, warehouse, resources, (message) =>
      this.log('warning', message),
    )) {
      await this.show({ columns, chunks: [rows] });
    }
  }

  private async waitForFinite(): Promise<void> {
    const { pipelines } = this.engine;
    for (const name of this.followed.keys()) if (pipelines.running.get(name)?.isFinite) await pipelines.whenEnded(name);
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

  private onEnd(pipeline: string, { status, message }: RunEnd): void {
    const { pipelines } = this.engine;
    if (status === 'FAILED') {
      if (this.followed.has(pipeline.toLowerCase())) this.failed.add(pipeline.toLowerCase());
      this.log('error', `${pipeline}: failed: ${message}`);
      return;
    }
    const entry = pipelines.find(pipeline);
    if (!entry) return;
    const { loaded, filtered, rejected, filesDone, partitions } = progressOf(pipelines, entry);
    const counts = `${plural(loaded, 'record')} loaded, ${grouped(filtered)} filtered and ${grouped(rejected)} rejected`;
    const streams = partitions
      ? `${plural(partitions.count, 'partition')}, lag ${grouped(partitions.lag)}`
      : `${plural(filesDone, 'file')} done`;
    this.log('info', `${pipeline}: ${status.toLowerCase()}. In all, ${counts}; ${streams}`);
  }

  private log(level: 'info' | 'warning' | 'error', message: string): void {
    void this.sink({ kind: 'log', level, message });
  }
}
