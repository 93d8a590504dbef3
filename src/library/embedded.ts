import { concatMap, defer, fromEvent, lastValueFrom, type Observable, switchMap, takeUntil, tap } from 'rxjs';
import { attachDestination, detachDestinations } from '../../connectors/custom/definition.ts';
import { DATABASE } from '../../connectors/duckdb/schema.ts';
import { Batch } from '../core/batch.ts';
import { PenstockError } from '../core/errors.ts';
import { Verdict } from '../core/format.ts';
import type { Span } from '../core/part.ts';
import { quoteName } from '../core/sql-text.ts';
import type { Engine } from '../engine/engine.ts';
import type { Session } from '../engine/session.ts';
import { unstored } from '../runtime/preview.ts';
import { describeRejected, rejectedRecord } from '../runtime/ranges.ts';
import type { Attachment } from '../server/attachment.ts';
import type { TableTypes, Target } from './api/contracts.ts';
import type { Output, Rows } from './api/flows.ts';
import type { Abortable, Log, Parameter, Penstock, Pipeline, PipelineOptions, Preview } from './api/penstock.ts';
import { OwnDestination } from './custom/destination.ts';
import { definePipeline } from './define.ts';
import { exposed } from './exposed.ts';
import { checkCount, nodeOf, outputOf } from './flow.ts';
import { pipelineHandle } from './pipeline-handle.ts';
import { bindProgram } from './plan/bind-program.ts';
import { branchesOf } from './plan/nodes.ts';
import type { MappedPart } from './run/mapped-part.ts';
import type { Statements } from './statements.ts';

const PREVIEW_RECORDS = 10;

const either = (own: AbortController, { signal }: Abortable = {}): AbortSignal =>
  signal ? AbortSignal.any([signal, own.signal]) : own.signal;

/** The engine, as a program that holds a data directory uses it. */
export class Embedded implements Penstock {
  private readonly held: Attachment & { readonly engine: Engine; readonly client: Session };
  private readonly statements: Statements;
  private readonly closing = new AbortController();
  private readonly stopped = new AbortController();
  private closed: Promise<void> | undefined;

  constructor(held: Embedded['held'], statements: Statements) {
    this.held = held;
    this.statements = statements;
  }

  get log$(): Observable<Log> {
    return exposed(this.statements.logs);
  }

  async sql<Result>(text: string, parameters: readonly Parameter[] = [], options?: Abortable): Promise<Result[]> {
    return (await this.statements.run(this.held, text, parameters, either(this.stopped, options))) as Result[];
  }

  async pipeline(name: string, outputs: Output | readonly Output[], options: PipelineOptions = {}): Promise<Pipeline> {
    const { engine } = this.held;
    this.closing.signal.throwIfAborted();
    const branches = branchesOf([outputs].flat().map(outputOf));
    const pipeline = await definePipeline(engine, { ...options, name, branches, directory: this.statements.directory });
    return pipelineHandle(engine.pipelines, pipeline, this.closing.signal, this.statements.logs);
  }

  async preview<Row>(rows: Rows<Row>, options: { readonly limit?: number } & Abortable = {}): Promise<Preview<Row>> {
    const signal = either(this.closing, options);
    const limit = checkCount('limit', options.limit ?? PREVIEW_RECORDS);
    const preview: Preview<Row> = { rows: [], rejected: [] };
    const read = this.read(rows, { finite: true, limit }, signal, (reason) => preview.rejected.push(reason));
    await lastValueFrom(read.pipe(tap((row) => preview.rows.push(row))), { defaultValue: undefined });
    signal.throwIfAborted();
    return preview;
  }

  observe<Row>(rows: Rows<Row>, { untilIdle = false } = {}): Observable<Row> {
    const warn = (reason: string): void => this.warn(`rejected ${reason}`);
    return exposed(this.read(rows, { finite: untilIdle }, this.closing.signal, warn));
  }

  async connect<Tables extends TableTypes>(name: string, target: Target<Tables>): Promise<void> {
    const { resources } = this.held.engine;
    await this.sql(`CREATE CONNECTION ${quoteName(name)} TYPE = 'program'`);
    if (!attachDestination(resources.dataDirectory, name, (engine) => new OwnDestination(name, target, engine)))
      throw new PenstockError(`Connection ${name} has a target already.`);
  }

  close(): Promise<void> {
    this.closed ??= (async () => {
      const reason = new PenstockError('The data directory is closed.');
      this.closing.abort(reason);
      // A function may be running a query, and its failure would reject the record.
      await this.held.engine.stopAll();
      this.stopped.abort(reason);
      await this.statements.idle;
      await this.held.interrupt();
      detachDestinations(this.held.engine.resources.dataDirectory);
      await this.held.close();
      this.statements.logs.complete();
    })();
    return this.closed;
  }

  private warn(message: string): void {
    this.statements.logs.next({ level: 'warning', message });
  }

  private read<Row>(
    rows: Rows<Row>,
    settings: { readonly finite: boolean; readonly limit?: number },
    signal: AbortSignal,
    onRejected: (reason: string) => void,
  ): Observable<Row> {
    const { engine } = this.held;
    const bind = async () => {
      signal.throwIfAborted();
      const branches = branchesOf([{ kind: 'collect', input: nodeOf(rows) }]);
      return bindProgram(engine, {
        name: 'preview',
        database: DATABASE,
        branches,
        directory: this.statements.directory,
      });
    };
    const rowsIn = (span: Span): Row[] => {
      const batch = new Batch([span]);
      for (const row of batch.rejectedRows()) onRejected(describeRejected(rejectedRecord(batch, row)));
      const { window, offset } = (span.part as MappedPart).mapped;
      const { values = [], records = [] } = window.collected ?? {};
      span.part.free();
      return values.filter((_, index) => batch.verdicts[records[index] - offset] === Verdict.load) as Row[];
    };
    return defer(bind).pipe(
      switchMap(({ graph }) =>
        unstored(graph, engine.resources, { ...settings, warn: (message) => this.warn(message) }),
      ),
      concatMap(rowsIn),
      takeUntil(fromEvent(signal, 'abort')),
    );
  }
}
