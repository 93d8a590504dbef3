import { randomUUID } from 'node:crypto';
import { Subject } from 'rxjs';
import { PenstockError, StatementError } from '../core/errors.ts';
import type { Named } from '../core/expression.ts';
import { suggest } from '../core/names.ts';
import type { SqlEngine } from '../core/sql-engine.ts';
import { type PipelineName, type Target, tableLabel } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import { type Definition, isContinuous, plan } from '../plan/plan.ts';
import type { Resources } from '../runtime/flow.ts';
import { PipelineRun, type RunEnd } from '../runtime/pipeline-run.ts';
import type { ScriptParser } from '../sql/script.ts';
import { isSameSyntax, type StatementOfKind } from '../sql/statement.ts';
import type { Catalog, CatalogEntry } from '../state/catalog.ts';
import { Checkpoints } from '../state/checkpoints.ts';
import type { Store } from '../state/store.ts';
import { completeReposition, reposition } from './reposition.ts';

export interface StartOptions {
  readonly errorLimit?: number;
  readonly untilIdle?: boolean;
}

export interface Running {
  readonly run: PipelineRun;
  readonly options: StartOptions;
  readonly isFinite: boolean;
  readonly startedAt: number;
  /** Resolves once its end is in the catalog. */
  readonly recorded: Promise<RunEnd>;
}

export interface PipelineParts {
  readonly database: string;
  readonly store: Store;
  readonly catalog: Catalog;
  readonly parser: ScriptParser;
  readonly engine: SqlEngine;
  readonly target: Target;
  readonly resources: Resources;
}

/** Creates, starts, stops and drops pipelines, one change at a time. */
export class Pipelines {
  /** By the pipeline's name in lower case. */
  readonly running = new Map<string, Running>();
  /** The figures of each pipeline's latest run in this process, by the pipeline's name in lower case. */
  readonly metrics = new Map<string, Map<string, number>>();
  readonly warnings = new Subject<{ readonly pipeline: string; readonly message: string }>();
  readonly ends = new Subject<{ readonly pipeline: string; readonly end: RunEnd }>();
  private readonly parts: PipelineParts;
  private readonly loaded = new Map<string, Checkpoints>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(parts: PipelineParts) {
    this.parts = parts;
  }

  /** Completes what the last process left half done. */
  async recover(): Promise<void> {
    const { catalog } = this.parts;
    for (const entry of catalog.all()) {
      if (entry.reposition) await completeReposition(this.parts, entry, await this.checkpointsOf(entry.id));
      if (entry.intent === 'drop') await this.completeDrop(entry, entry);
      else if (entry.status === 'RUNNING')
        await catalog.setStatus(entry, { status: 'STOPPED', message: 'Its process ended' });
    }
  }

  all(): CatalogEntry[] {
    return this.parts.catalog.all();
  }

  find(name: string): CatalogEntry | undefined {
    return this.parts.catalog.get({ database: this.parts.database, name });
  }

  get({ name, at }: Named): CatalogEntry {
    const entry = this.find(name);
    if (!entry)
      throw new StatementError(
        `There is no pipeline ${name}.${suggest(
          name,
          this.all().map((each) => each.name),
        )}`,
        at,
      );
    return entry;
  }

  definitionOf({ name, definition, directory }: CatalogEntry): Definition {
    const [statement] = this.parts.parser.parse(definition) as StatementOfKind<'create-pipeline'>[];
    return { name, spec: statement.spec, directory };
  }

  plan(definition: Definition): Promise<Graph> {
    return plan(definition, this.parts.engine, this.parts.target);
  }

  /** Binds a stored definition. A mistake in it is not at any place in the statement at hand. */
  async planStored(entry: CatalogEntry): Promise<Graph> {
    try {
      const { spec, ...rest } = this.definitionOf(entry);
      const into = spec.into.map((block, index) => ({
        ...block,
        columns: entry.columns[index].map((name) => ({ name, at: block.at })),
      }));
      return await this.plan({ ...rest, spec: { ...spec, into } });
    } catch (error) {
      if (!(error instanceof StatementError)) throw error;
      const advice = `Change it with CREATE OR REPLACE PIPELINE, or reset it with DROP PIPELINE ${entry.name}.`;
      throw new PenstockError(`Pipeline ${entry.name} no longer fits the warehouse. ${error.message} ${advice}`);
    }
  }

  async checkpointsOf(pipelineId: string): Promise<Checkpoints> {
    const checkpoints = this.loaded.get(pipelineId) ?? (await Checkpoints.load(this.parts.store, pipelineId));
    if (!this.loaded.has(pipelineId)) this.loaded.set(pipelineId, checkpoints);
    return this.loaded.get(pipelineId) as Checkpoints;
  }

  /** The checkpoints, if `checkpointsOf` has read them. */
  loadedCheckpoints(pipelineId: string): Checkpoints | undefined {
    return this.loaded.get(pipelineId);
  }

  create(
    { pipeline, spec, orReplace, ifNotExists, text }: StatementOfKind<'create-pipeline'>,
    directory: string,
    repeatable: boolean,
  ): Promise<void> {
    return this.inTurn(async () => {
      const { database, catalog } = this.parts;
      const existing = this.find(pipeline.name);
      if (existing && ifNotExists) return;
      const wanted = { name: pipeline.name, spec, directory };
      const isSame = existing && (await this.isSame(existing, wanted));
      if (isSame && (repeatable || orReplace)) return;
      const graph = await this.plan(wanted);
      if (existing && !orReplace) {
        const how = isSame ? 'already exists' : 'exists with another definition';
        throw new StatementError(
          `Pipeline ${existing.name} ${how}. To change it and keep its position, use CREATE OR REPLACE PIPELINE.`,
          pipeline.at,
        );
      }

      if (existing && existing.hasPartitions !== graph.hasPartitions)
        throw new StatementError(
          `A position in files means nothing in Kafka, nor the reverse. Run DROP PIPELINE ${existing.name} first.`,
          spec.source.at,
        );

      const entry: CatalogEntry = {
        ...(existing ?? {
          database,
          name: pipeline.name,
          id: randomUUID(),
          createdAt: Date.now(),
          status: 'CREATED',
          durationMs: 0,
        }),
        definition: text,
        directory,
        tables: [...new Set(graph.tables.map(tableLabel))],
        columns: graph.columns,
        hasPartitions: graph.hasPartitions,
      };
      if (!existing) return void (await this.register(entry, graph, orReplace));
      const resumed = this.running.get(keyOf(entry))?.options;
      await this.halt(entry);
      const before = this.find(entry.name) as CatalogEntry;
      const replaced = {
        ...before,
        definition: text,
        directory,
        tables: entry.tables,
        columns: entry.columns,
      };
      await catalog.put({ ...replaced, intent: 'replace' });
      const registered = await this.register(replaced, graph, true).catch(async (error: unknown) => {
        await catalog.put(before);
        throw error;
      });
      if (resumed) await this.launch(registered, resumed);
    });
  }

  /** Says whether it started the pipeline, and did not find it running. */
  start(pipeline: Named, options: StartOptions): Promise<boolean> {
    return this.inTurn(async () => {
      const entry = this.get(pipeline);
      if (this.running.has(keyOf(entry))) return false;
      await this.launch(entry, options);
      return true;
    });
  }

  /** Interrupts an endless run with one that ends, and then resumes it. */
  async catchUp(pipeline: Named, options: StartOptions, resumed: StartOptions): Promise<void> {
    const { recorded } = await this.inTurn(async () => {
      await this.halt(this.get(pipeline));
      return this.launch(this.get(pipeline), options);
    });
    if ((await recorded).status !== 'FAILED') await this.start(pipeline, resumed);
  }

  /** A running pipeline is stopped for the move, and goes on after it. */
  setOffsets({ pipeline, seek }: StatementOfKind<'set-offsets'>): Promise<void> {
    return this.inTurn(async () => {
      const graph = await this.planStored(this.get(pipeline));
      const resumed = this.running.get(keyOf(pipeline))?.options;
      await this.halt(pipeline);
      try {
        const entry = await this.register(this.get(pipeline), graph, this.get(pipeline).intent === 'replace');
        await reposition(this.parts, entry, await this.checkpointsOf(entry.id), graph.source, seek);
      } finally {
        if (resumed) await this.launch(this.get(pipeline), resumed);
      }
    });
  }

  stopNamed(names: readonly string[]): Promise<void> {
    return this.inTurn(async () => void (await Promise.all(names.map((name) => this.halt({ name })))));
  }

  drop(pipeline: Named, ifExists: boolean): Promise<void> {
    return this.inTurn(async () => {
      const { database, catalog } = this.parts;
      const entry = this.find(pipeline.name);
      if (entry) {
        await this.halt(entry);
        await catalog.put({ ...entry, intent: 'drop' });
      }
      // The target may know a pipeline that a lost catalog does not.
      const wasKnown = await this.completeDrop({ database, name: pipeline.name }, entry);
      if (!entry && !wasKnown && !ifExists) this.get(pipeline);
    });
  }

  /** Resolves once a pipeline is not running and no change to it is under way. */
  async whenEnded(name: string): Promise<void> {
    for (;;) {
      await this.turn;
      const running = this.running.get(name.toLowerCase());
      if (!running) return;
      await running.recorded;
    }
  }

  private async isSame(existing: CatalogEntry, wanted: Definition): Promise<boolean> {
    const stored = this.definitionOf(existing);
    const withMode = ({ spec }: Definition): unknown => ({ ...spec, mode: isContinuous(spec) });
    if (!isSameSyntax(withMode(stored), withMode(wanted))) return false;
    if (stored.directory === wanted.directory) return true;
    const here = await this.planStored(existing);
    return (
      here.source.fingerprint ===
      (await this.planStored({ ...existing, directory: wanted.directory })).source.fingerprint
    );
  }

  private async register(
    entry: CatalogEntry,
    { source, tables, target }: Graph,
    replace: boolean,
  ): Promise<CatalogEntry> {
    const { pipelineId, horizons } = await target.register(
      { ...entry, fingerprint: source.fingerprint, tables },
      replace,
    );
    const registered = { ...entry, id: pipelineId, intent: undefined };
    await this.parts.catalog.put(registered);
    await (await this.checkpointsOf(pipelineId)).reconcile(horizons);
    return registered;
  }

  private async launch(stored: CatalogEntry, options: StartOptions): Promise<Running> {
    const { catalog, resources } = this.parts;
    const graph = await this.planStored(stored);
    if (stored.reposition) await completeReposition(this.parts, stored, await this.checkpointsOf(stored.id));
    const current = catalog.get(stored) as CatalogEntry;
    const entry = current.intent === 'replace' ? await this.register(current, graph, true) : current;
    const { database, name, id } = entry;
    await catalog.setStatus(entry, { status: 'RUNNING', message: undefined });
    const startedAt = Date.now();
    const metrics = new Map<string, number>();
    this.metrics.set(keyOf(entry), metrics);
    const run = new PipelineRun(graph, {
      database,
      name,
      id,
      resources,
      untilIdle: options.untilIdle === true,
      errorLimit: options.errorLimit,
      plan: () => this.planStored(entry),
      checkpointsOf: async (pipelineId) => {
        if (pipelineId !== id) await catalog.setStatus(entry, { id: pipelineId });
        return this.checkpointsOf(pipelineId);
      },
      warn: (message) => this.warnings.next({ pipeline: name, message }),
      count: (metric, amount = 1) => metrics.set(metric, (metrics.get(metric) ?? 0) + amount),
    });
    const recorded = run.ended.then(async (end) => {
      await catalog.setStatus(entry, {
        status: end.status,
        message: end.message,
        durationMs: entry.durationMs + Date.now() - startedAt,
      });
      this.running.delete(keyOf(entry));
      this.ends.next({ pipeline: name, end });
      return end;
    });
    const running = { run, options, isFinite: options.untilIdle === true || !graph.continuous, startedAt, recorded };
    this.running.set(keyOf(entry), running);
    return running;
  }

  private async halt(entry: { readonly name: string }): Promise<void> {
    const running = this.running.get(keyOf(entry));
    if (!running) return;
    running.run.stop();
    await running.recorded;
  }

  private async completeDrop(name: PipelineName, entry: CatalogEntry | undefined): Promise<boolean> {
    const { store, catalog, target } = this.parts;
    const wasKnown = await target.retire(name);
    if (!entry) return wasKnown;
    this.loaded.delete(entry.id);
    this.metrics.delete(keyOf(entry));
    await Checkpoints.erase(store, entry.id);
    await catalog.delete(name);
    return true;
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }
}

function keyOf({ name }: { readonly name: string }): string {
  return name.toLowerCase();
}
