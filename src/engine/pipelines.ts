import { Subject } from 'rxjs';
import { type Location, PenstockError, StatementError } from '../core/errors.ts';
import { suggest } from '../core/names.ts';
import { fullPipelineName } from '../core/pipeline-label.ts';
import type { Checkpoint } from '../core/stream.ts';
import type { PipelineName } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import type { Resources } from '../runtime/flow.ts';
import type { StatementOfKind } from '../sql/statement.ts';
import type { Catalog, CatalogEntry } from '../state/catalog.ts';
import { Ledgers } from '../state/ledgers.ts';
import type { Store } from '../state/store.ts';
import type { Targets } from '../targets/targets.ts';
import { Intents } from './intents.ts';
import { createPipeline } from './pipeline-definitions.ts';
import { PipelineTurns } from './pipeline-turns.ts';
import { Planner, type PlannerParts } from './planner.ts';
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

/** Starts, stops and drops pipelines, and lets one change be made to each at a time. */
export class Pipelines {
  readonly planner: Planner;
  readonly ledgers: Ledgers;
  readonly runs: Runs;
  readonly renames = new Subject<{ readonly from: PipelineName; readonly to: PipelineName }>();
  readonly intents: Intents;
  /** `settle` and `paused` are for work that has its turn. */
  readonly turns = new PipelineTurns();
  private readonly parts: PipelineParts;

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

  create(pipeline: Mentioned, statement: StatementOfKind<'create-pipeline'>, script: Script): Promise<void> {
    return createPipeline(this, pipeline, statement, script);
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
      this.checkMayEnd(this.get(pipeline));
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

  /** A copy of the checkpoints that its next commit would start from. */
  position(pipeline: Mentioned, graph: Graph): Promise<Map<string, Checkpoint>> {
    return this.turns.take([pipeline], async () => {
      const stored = this.get(pipeline);
      if (this.planner.clusterOf(stored)) {
        // A node's ledger has only its own streams.
        const { source, tables, target } = graph;
        const { horizons } = await target.register({ ...stored, fingerprint: source.fingerprint, tables }, false);
        return new Map(Array.from(horizons, ([streamId, horizon]) => [streamId, { horizon }]));
      }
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
  async settle({ database, name }: PipelineName): Promise<void> {
    for (const entry of this.all(database)) {
      const isMeant = [entry.name, entry.renaming].some((each) => each?.toLowerCase() === name.toLowerCase());
      if (isMeant && !this.runs.of(entry)) await this.intents.complete(entry);
    }
  }

  renamedFrom({ database, name }: PipelineName): CatalogEntry[] {
    return this.all(database).filter(({ formerNames }) => formerNames?.includes(name.toLowerCase()));
  }

  /** A running pipeline is stopped for a change, and goes on after it, whether or not it was made. */
  async paused(pipeline: Mentioned, change: (entry: CatalogEntry) => Promise<void>): Promise<void> {
    const resumed = await this.runs.halt(pipeline);
    const entry = this.get(pipeline);
    try {
      await change(entry);
    } finally {
      const changed = this.find(pipeline) ?? this.all().find(({ id }) => id === entry.id);
      if (resumed && changed) await this.launch(changed, resumed);
    }
  }

  private checkMayEnd(entry: CatalogEntry): void {
    if (this.planner.clusterOf(entry))
      throw new PenstockError(
        'A cluster cannot run a pipeline until it is idle: no node can tell when all have finished.',
      );
  }

  private async launch(stored: CatalogEntry, options: StartOptions): Promise<Running> {
    const entry = (await this.intents.complete(stored)) as CatalogEntry;
    const graph = await this.planner.planStored(entry);
    const cluster = this.planner.clusterOf(entry);
    if (options.untilIdle) this.checkMayEnd(entry);
    // It may be from before this node joined the cluster.
    if (cluster)
      await this.planner
        .checkForCluster(this.planner.statementOf(entry).spec, graph, entry.database)
        .catch((error: unknown) => {
          throw error instanceof StatementError ? new PenstockError(error.message) : error;
        });
    const current = entry.intent === 'replace' ? await this.intents.register(entry, graph) : entry;
    return this.runs.launch(current, graph, options, cluster?.membership(entry, graph.hasPartitions));
  }
}

/** Whether a pipeline would be chosen, however it were started. */
function mayBe(isMeant: Choice): (pipeline: PipelineName) => boolean {
  return (pipeline) => [true, false].some((ends) => isMeant({ pipeline, isFinite: ends }));
}
