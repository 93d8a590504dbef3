import { Subject } from 'rxjs';
import { needsRestart } from '../core/errors.ts';
import type { Membership } from '../core/share.ts';
import type { FileErrors } from '../core/source.ts';
import type { PipelineName } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import type { Resources } from '../runtime/flow.ts';
import { Meter } from '../runtime/meter.ts';
import { PipelineRun, type RunEnd } from '../runtime/pipeline-run.ts';
import { type Catalog, type CatalogEntry, eventsWith, pipelineKey } from '../state/catalog.ts';
import type { Ledgers } from '../state/ledgers.ts';
import type { Planner } from './planner.ts';

export interface StartOptions {
  readonly errorLimit?: number;
  readonly fileErrors?: FileErrors;
  readonly untilIdle?: boolean;
}

export interface Running {
  readonly pipeline: PipelineName;
  readonly run: PipelineRun;
  readonly options: StartOptions;
  readonly isFinite: boolean;
  readonly meter: Meter;
  readonly startedAt: number;
  /** Resolves once its end is in the catalog. */
  readonly recorded: Promise<RunEnd>;
}

interface RunParts {
  readonly catalog: Catalog;
  readonly ledgers: Ledgers;
  readonly planner: Planner;
  readonly resources: Resources;
}

/** The pipelines that run in this process. */
export class Runs {
  /** By `pipelineKey`. */
  readonly running = new Map<string, Running>();
  /** The figures of each pipeline's latest run in this process, by its id. */
  readonly metrics = new Map<string, Map<string, number>>();
  readonly starts = new Subject<Running>();
  readonly warnings = new Subject<{ readonly pipeline: PipelineName; readonly message: string }>();
  readonly ends = new Subject<{ readonly pipeline: PipelineName; readonly end: RunEnd }>();
  private readonly parts: RunParts;
  /** A run's meter is kept for as long as its figures are. */
  private readonly meters = new WeakMap<object, Meter>();

  constructor(parts: RunParts) {
    this.parts = parts;
  }

  of(pipeline: PipelineName): Running | undefined {
    return this.running.get(pipelineKey(pipeline));
  }

  /** That of a pipeline's latest run in this process. */
  meterOf(pipelineId: string): Meter | undefined {
    const metrics = this.metrics.get(pipelineId);
    return metrics && this.meters.get(metrics);
  }

  async launch(entry: CatalogEntry, graph: Graph, options: StartOptions, membership?: Membership): Promise<Running> {
    const { catalog, ledgers, planner, resources } = this.parts;
    const { database, name, id } = entry;
    const pipeline = { database, name };
    const { untilIdle, errorLimit, fileErrors } = options;
    const started = { status: 'RUNNING', message: undefined, events: eventsWith(entry, 'STARTED') } as const;
    await catalog.setStatus(
      entry,
      untilIdle ? started : { ...started, resume: { errorLimit, fileErrors } },
      !untilIdle,
    );
    const meter = new Meter();
    const startedAt = Date.now();
    const metrics = new Map<string, number>();
    this.metrics.set(id, metrics);
    this.meters.set(metrics, meter);
    const warn = (message: string): void => this.warnings.next({ pipeline, message });
    const noted = droppedColumnWarner(warn);
    const run = new PipelineRun(noted(graph), {
      ...pipeline,
      id,
      resources: metered(resources, meter),
      untilIdle: untilIdle === true,
      errorLimit,
      fileErrors,
      membership,
      plan: () => planner.planStored(entry).then(noted),
      checkpointsOf: async (pipelineId) => {
        if (pipelineId !== id) await catalog.setStatus(entry, { id: pipelineId });
        this.metrics.set(pipelineId, metrics);
        return ledgers.of(pipelineId);
      },
      warn,
      count: (metric, amount = 1) => metrics.set(metric, (metrics.get(metric) ?? 0) + amount),
    });
    const recorded = run.ended.then(async (end) => {
      meter.end();
      await this.recordEnd(pipeline, end, Date.now() - startedAt);
      this.running.delete(pipelineKey(pipeline));
      this.ends.next({ pipeline, end });
      return end;
    });
    const ends = untilIdle === true || !graph.continuous;
    const running = { pipeline, run, options, isFinite: ends, meter, startedAt, recorded };
    this.running.set(pipelineKey(pipeline), running);
    this.starts.next(running);
    return running;
  }

  /** Stops a pipeline if it runs, and gives what it was started with. */
  async halt(pipeline: PipelineName): Promise<StartOptions | undefined> {
    const running = this.of(pipeline);
    running?.run.stop();
    await running?.recorded;
    return running?.options;
  }

  /** A user has stopped these, so a daemon does not resume them. */
  async keepStopped(isMeant: (pipeline: PipelineName) => boolean): Promise<void> {
    const { catalog } = this.parts;
    const meant = catalog.all().filter((entry) => entry.resume && isMeant(entry));
    await Promise.all(meant.map((entry) => catalog.setStatus(entry, { resume: undefined }, true)));
  }

  recordEnd(pipeline: PipelineName, { status, message }: RunEnd, durationMs: number): Promise<void> {
    const { catalog } = this.parts;
    const entry = catalog.get(pipeline) as CatalogEntry;
    const events = eventsWith(entry, status, message);
    const resume = status === 'STOPPED' || needsRestart(message) ? entry.resume : undefined;
    return catalog.setStatus(entry, { status, message, events, resume, durationMs: entry.durationMs + durationMs });
  }
}

function metered(resources: Resources, meter: Meter): Resources {
  return {
    ...resources,
    pool: resources.pool.timed(meter.extracting),
    openAccount: () => Object.assign(resources.openAccount(), { meter }),
  };
}

/** Passes a run's graphs on, and warns once of each column that they no longer load. */
function droppedColumnWarner(warn: (message: string) => void): (graph: Graph) => Graph {
  const told = new Set<string>();
  return (graph) => {
    for (const column of graph.droppedColumns) {
      if (!told.has(column)) warn(`column ${column} was dropped, so its value is no longer loaded`);
      told.add(column);
    }
    return graph;
  };
}
