import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { Subject } from 'rxjs';
import { type Location, PenstockError, StatementError } from '../core/errors.ts';
import type { Named } from '../core/expression.ts';
import type { Seek } from '../core/message.ts';
import { suggest } from '../core/names.ts';
import { fullPipelineName, pipelineLabel } from '../core/pipeline-label.ts';
import type { Checkpoint } from '../core/stream.ts';
import { type PipelineName, tableLabel } from '../core/target.ts';
import { fileColumnsOf } from '../plan/file-columns.ts';
import type { Graph } from '../plan/graph.ts';
import { checkRollupForgetting, checkRollupMove, checkRollupReplacement } from '../plan/rollup/guards.ts';
import type { Resources } from '../runtime/flow.ts';
import type { StatementOfKind } from '../sql/statement.ts';
import { type Catalog, type CatalogEntry, pipelineKey } from '../state/catalog.ts';
import { Ledgers } from '../state/ledgers.ts';
import type { Store } from '../state/store.ts';
import type { Targets } from '../targets/targets.ts';
import { Intents } from './intents.ts';
import { PipelineTurns } from './pipeline-turns.ts';
import { Planner, type PlannerParts } from './planner.ts';
import { streamName } from './progress.ts';
import type { Script } from './protocol.ts';
import { type Running, Runs, type StartOptions } from './runs.ts';

/** A pipeline as a statement names it. */
export interface Mentioned extends PipelineName {
  readonly at: Location;
}

type Choice = (running: Pick<Running, 'pipeline' | 'isFinite'>) => boolean;

export interface PipelineParts extends PlannerParts {
  readonly store: Store;
  readonly catalog: Catalog;
  readonly resources: Resources;
}

/** Creates, starts, changes and drops pipelines, one change to each at a time. */
export class Pipelines {
  readonly planner: Planner;
  readonly ledgers: Ledgers;
  readonly runs: Runs;
  readonly renames = new Subject<{ readonly from: PipelineName; readonly to: PipelineName }>();
  private readonly parts: PipelineParts;
  private readonly intents: Intents;
  private readonly turns = new PipelineTurns();

  constructor(parts: PipelineParts) {
    this.parts = parts;
    this.planner = new Planner(parts);
    this.ledgers = new Ledgers(parts.store);
    this.intents = new Intents(parts.catalog, this.ledgers, parts.targetOf);
    this.runs = new Runs({ ...parts, ledgers: this.ledgers, planner: this.planner });
  }

  /** Completes what the last process left half done. */
  async recover(): Promise<void> {
    for (const stored of this.all()) {
      // A change that a destination cannot take now is completed when the pipeline is next used.
      const entry = await this.intents.complete(stored).catch((error: unknown) => {
        if (error instanceof PenstockError) return this.find(stored);
        throw error;
      });
      if (entry?.status === 'RUNNING')
        await this.runs.recordEnd(entry, { status: 'STOPPED', message: 'Its process ended' }, 0);
    }
  }

  /** Those of one database, or of all. */
  all(database?: string): CatalogEntry[] {
    return this.parts.catalog.all().filter((entry) => (database ?? entry.database) === entry.database);
  }

  find(pipeline: PipelineName): CatalogEntry | undefined {
    return this.parts.catalog.get(pipeline);
  }

  get(pipeline: Mentioned): CatalogEntry {
    const { database, name, at } = pipeline;
    const entry = this.find(pipeline);
    if (entry) return entry;
    const [renamed] = this.renamedFrom(pipeline);
    const elsewhere = this.all().find((other) => other.name.toLowerCase() === name.toLowerCase());
    const known = this.all(database).map((other) => other.name);
    const hint = renamed
      ? ` It was renamed to ${renamed.name}.`
      : elsewhere
        ? ` Did you mean ${fullPipelineName(elsewhere)}?`
        : suggest(name, known);
    throw new StatementError(`There is no pipeline ${name}.${hint}`, at);
  }

  create(
    pipeline: Mentioned,
    { spec, orReplace, ifNotExists, text }: StatementOfKind<'create-pipeline'>,
    { directory, repeatable }: Script,
  ): Promise<void> {
    return this.turns.take([pipeline], async () => {
      const { database, name, at } = pipeline;
      await this.settle(pipeline);
      const existing = this.find(pipeline);
      if (existing && ifNotExists) return;
      const wanted = { name, spec, directory };
      // Under its old name it would load everything a second time.
      for (const renamed of repeatable && !existing ? this.renamedFrom(pipeline) : [])
        if (await this.planner.isSame(renamed, wanted)) return;
      const isSame = existing && (await this.planner.isSame(existing, wanted));
      if (isSame && (repeatable || orReplace)) return;
      if (existing && !orReplace) {
        const how = isSame ? 'already exists' : 'exists with another definition';
        const advice = 'To change it and keep its position, use CREATE OR REPLACE PIPELINE.';
        throw new StatementError(`Pipeline ${existing.name} ${how}. ${advice}`, at);
      }
      if (existing)
        await checkRollupReplacement(this.planner.statementOf(existing).spec, spec, () =>
          this.planner.readsTheSame(existing, wanted),
        );
      const graph = await this.planner.planToCreate(wanted, database);
      const defined = { definition: text, directory, ...boundBy(graph, database) };
      if (!existing) {
        const fresh = { database, name, id: randomUUID(), createdAt: Date.now(), durationMs: 0 };
        return void (await this.intents.register({ ...fresh, status: 'CREATED', ...defined }, graph, orReplace));
      }
      if (existing.hasPartitions !== graph.hasPartitions)
        throw new StatementError(
          `A position in files means nothing in Kafka, nor the reverse. Run DROP PIPELINE ${pipelineLabel(existing)} first.`,
          spec.source.at,
        );
      await this.paused(pipeline, (entry) => this.intents.replace(entry, defined, graph));
    });
  }

  /** Gives the run that it started, or undefined if it found one. */
  start(pipeline: Mentioned, options: StartOptions): Promise<Running | undefined> {
    return this.turns.take([pipeline], async () => {
      if (this.runs.of(pipeline)) return undefined;
      await this.settle(pipeline);
      return this.launch(this.get(pipeline), options);
    });
  }

  /** Interrupts an endless run with one that ends, and then resumes it. */
  async catchUp(pipeline: Mentioned, options: StartOptions, resumed: StartOptions): Promise<void> {
    const { recorded } = await this.turns.take([pipeline], async () => {
      await this.runs.halt(pipeline);
      return this.launch(this.get(pipeline), options);
    });
    if ((await recorded).status !== 'FAILED') await this.start(pipeline, resumed);
  }

  async stop(isMeant: Choice): Promise<void> {
    // One that is being started or changed does not run now, but soon will.
    const changing = this.turns.about(mayBe(isMeant)).flatMap(({ pipelines = [] }) => pipelines);
    const running = [...this.runs.running.values()].filter(isMeant).map(({ pipeline }) => pipeline);
    await Promise.all(
      [...running, ...changing].map((pipeline) =>
        this.turns.take([pipeline], async () => {
          const found = this.runs.of(pipeline);
          if (found && isMeant(found)) await this.runs.halt(pipeline);
        }),
      ),
    );
  }

  rename(pipeline: Mentioned, to: Mentioned, repeatable: boolean): Promise<void> {
    return this.turns.take([pipeline, to], async () => {
      const holder = this.find(to);
      if (repeatable && holder && !this.find(pipeline) && this.renamedFrom(pipeline).includes(holder)) return;
      if (to.database !== this.get(pipeline).database)
        throw new StatementError('A pipeline cannot move to another database.', to.at);
      if (holder && pipelineKey(to) !== pipelineKey(pipeline))
        throw new StatementError(`Pipeline ${holder.name} already exists.`, to.at);
      await this.paused(pipeline, async (entry) => {
        this.renames.next({ from: entry, to: await this.intents.rename(entry, to.name) });
      });
    });
  }

  setOffsets(pipeline: Mentioned, seek: Seek): Promise<void> {
    return this.turns.take([pipeline], async () => {
      const graph = await this.planner.planStored(this.get(pipeline));
      const { source } = graph;
      await this.paused(pipeline, async (stored) => {
        if (!source.locate) throw new PenstockError(`Pipeline ${stored.name} reads files, which have no offsets.`);
        const entry = await this.intents.register(stored, graph);
        const places = await source.locate(seek, await this.ledgers.of(entry.id));
        await checkRollupMove(graph, entry, places);
        await this.intents.reposition(entry, { places: [...places] });
      });
    });
  }

  /** Forgets every stream that has this file's name. */
  dropFile(pipeline: Mentioned, file: Named): Promise<void> {
    return this.turns.take([pipeline], async () => {
      const { hasPartitions, name, directory } = this.get(pipeline);
      if (hasPartitions) throw new PenstockError(`Pipeline ${name} reads no files. Move it with SET OFFSETS.`);
      const graph = await this.planner.planStored(this.get(pipeline));
      checkRollupForgetting(graph);
      await this.paused(pipeline, async (stored) => {
        const entry = await this.intents.register(stored, graph);
        const { checkpoints } = await this.ledgers.of(entry.id);
        const forgotten = Array.from(checkpoints, ([id, checkpoint]) => [id, streamName(checkpoint)] as const).filter(
          ([, known]) => known === file.name || known === resolve(directory, file.name),
        );
        if (forgotten.length === 0)
          throw new StatementError(`Pipeline ${name} knows no file ${file.name}. See sys.pipeline_files.`, file.at);
        await this.intents.reposition(entry, { places: [], forgotten });
      });
    });
  }

  retractFile(pipeline: Mentioned, file: Named): Promise<void> {
    return this.turns.take([pipeline], async () => {
      await this.settle(pipeline);
      const graph = await this.planner.planStored(this.get(pipeline));
      const columns = fileColumnsOf(this.planner.statementOf(this.get(pipeline)).spec, graph, 'RETRACT FILE', file.at);
      const { retract } = await import('./retract.ts');
      await this.paused(pipeline, async (stored) => {
        const entry = await this.intents.register(stored, graph);
        const warehouse = this.parts.engine.within(entry.database);
        await retract({ entry, graph, columns, warehouse, ledger: await this.ledgers.of(entry.id) }, file);
      });
    });
  }

  /** A copy of the checkpoints that its next commit would start from. */
  position(pipeline: Mentioned, graph: Graph): Promise<Map<string, Checkpoint>> {
    return this.turns.take([pipeline], async () => {
      const stored = this.get(pipeline);
      const { id } = this.runs.of(stored) ? stored : await this.intents.register(stored, graph);
      return new Map((await this.ledgers.of(id)).checkpoints);
    });
  }

  /** Runs work while the pipeline, which may be running, is not changed. */
  unchanging<Result>(
    pipeline: Mentioned,
    work: (entry: CatalogEntry, targets: Targets) => Promise<Result>,
  ): Promise<Result> {
    return this.turns.take([pipeline], async () => {
      await this.settle(pipeline);
      const stored = this.get(pipeline);
      const isReplacing = stored.intent === 'replace';
      const entry = isReplacing ? await this.intents.register(stored, await this.planner.planStored(stored)) : stored;
      return work(entry, this.parts.targetOf(entry.database));
    });
  }

  async clearErrors(database: string): Promise<void> {
    for (const entry of this.all(database))
      await this.turns.take([entry], () => this.parts.targetOf(database).clearRejected(entry.id));
  }

  drop(pipeline: Mentioned, ifExists: boolean): Promise<void> {
    return this.turns.take([pipeline], async () => {
      if (!(await this.dropNow(pipeline, ifExists)) && !ifExists) this.get(pipeline);
    });
  }

  /** For work that has its turn already. Says whether the pipeline was known. */
  async dropNow(pipeline: PipelineName, ifExists = false): Promise<boolean> {
    await this.runs.halt(pipeline);
    this.runs.metrics.delete(this.find(pipeline)?.id ?? '');
    return this.intents.drop(pipeline, ifExists);
  }

  /** Resolves once none of these runs, and no change to one is under way. */
  async whenEnded(isMeant: Choice): Promise<void> {
    for (;;) {
      const [change] = this.turns.about(mayBe(isMeant));
      const awaited = change?.done ?? [...this.runs.running.values()].find(isMeant)?.recorded;
      if (!awaited) return;
      await awaited;
    }
  }

  /** Runs work that may touch any pipeline, after every change that was asked for before it, and before any other. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.turns.take(undefined, work);
  }

  /** Completes a change to the pipeline with this name, or to be given it, that an outage has interrupted. */
  private async settle({ database, name }: PipelineName): Promise<void> {
    for (const entry of this.all(database)) {
      const isMeant = [entry.name, entry.renaming].some((each) => each?.toLowerCase() === name.toLowerCase());
      if (isMeant && !this.runs.of(entry)) await this.intents.complete(entry);
    }
  }

  private renamedFrom({ database, name }: PipelineName): CatalogEntry[] {
    return this.all(database).filter(({ formerNames }) => formerNames?.includes(name.toLowerCase()));
  }

  /** A running pipeline is stopped for a change, and goes on after it, whether or not it was made. */
  private async paused(pipeline: Mentioned, change: (entry: CatalogEntry) => Promise<void>): Promise<void> {
    const resumed = await this.runs.halt(pipeline);
    const entry = this.get(pipeline);
    try {
      await change(entry);
    } finally {
      const changed = this.find(pipeline) ?? this.all().find(({ id }) => id === entry.id);
      if (resumed && changed) await this.launch(changed, resumed);
    }
  }

  private async launch(stored: CatalogEntry, options: StartOptions): Promise<Running> {
    const entry = (await this.intents.complete(stored)) as CatalogEntry;
    const graph = await this.planner.planStored(entry);
    return this.runs.launch(
      entry.intent === 'replace' ? await this.intents.register(entry, graph) : entry,
      graph,
      options,
    );
  }
}

/** Whether a pipeline would be chosen, however it were started. */
function mayBe(isMeant: Choice): (pipeline: PipelineName) => boolean {
  return (pipeline) => [true, false].some((ends) => isMeant({ pipeline, isFinite: ends }));
}

/** What the catalog keeps of a graph, for a pipeline of this database. */
function boundBy(
  { tables, columns, hasPartitions }: Graph,
  database: string,
): Pick<CatalogEntry, 'tables' | 'loads' | 'columns' | 'hasPartitions'> {
  const loads = tables.find((table) => !table.connection && table.database !== database)?.database;
  const labels = tables.map((table) => (loads && !table.connection ? `${loads}.` : '') + tableLabel(table));
  return { tables: [...new Set(labels)], loads, columns, hasPartitions };
}
