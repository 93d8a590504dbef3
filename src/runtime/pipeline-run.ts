import { setTimeout as sleep } from 'node:timers/promises';
import { delay, fromEvent, Subscription } from 'rxjs';
import { Failure, messageOf } from '../core/errors.ts';
import { plural } from '../core/names.ts';
import { outwardName } from '../core/pipeline-label.ts';
import type { Acknowledger, FileErrors } from '../core/source.ts';
import { lowestHorizons } from '../core/stream.ts';
import type { Commit, PipelineName, TargetWriter } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import type { Checkpoints } from '../state/checkpoints.ts';
import { Batcher } from './batcher.ts';
import type { Tolerance } from './committer.ts';
import { EmptyFields } from './empty-fields.ts';
import { FanOut } from './fan-out.ts';
import { flowOf, type Resources } from './flow.ts';
import { addFields, NewFields, newFieldsIn } from './new-fields.ts';
import { describeRejected } from './ranges.ts';
import { RejectStreak } from './reject-streak.ts';
import { UntakenFields } from './untaken-fields.ts';

export interface RunSettings extends PipelineName {
  readonly id: string;
  readonly resources: Resources;
  /** Load what the source holds now, and end, even if the pipeline is continuous. */
  readonly untilIdle: boolean;
  /** -1 for any number. Unless set, any number in a continuous pipeline and none in a batch. */
  readonly errorLimit: number | undefined;
  /** Unless set, a continuous pipeline tolerates them and a batch fails. */
  readonly fileErrors?: FileErrors;
  /** It is one statement's load: it is never retried, and its target reports the bad records. */
  readonly isOneOff?: boolean;
  /** Binds the definition to its tables as they are now. */
  plan(): Promise<Graph>;
  /** The checkpoints kept under the id that the target knows the pipeline by. */
  checkpointsOf(pipelineId: string): Promise<Checkpoints>;
  warn(message: string): void;
  count(metric: string, amount?: number): void;
}

export interface RunEnd {
  readonly status: 'COMPLETED' | 'STOPPED' | 'FAILED';
  readonly message?: string;
}

const FIRST_BACKOFF_MS = 50;
const LONGEST_BACKOFF_MS = 30_000;
/** How long a stop waits for a destination that is still at work on a commit. */
const STOP_PATIENCE_MS = 15_000;
const QUIET_ALTERATIONS = 5;
const REJECT_WARNING_INTERVAL_MS = 10_000;

/** One run of a pipeline. After any failure but a fatal one, it starts over from the target's horizons. */
export class PipelineRun {
  readonly ended: Promise<RunEnd>;
  /** The outage that it is waiting out. */
  outage: string | undefined;
  private readonly settings: RunSettings;
  private readonly stopping = new AbortController();
  /** By connection. */
  private readonly tolerances = new Map<string | undefined, Tolerance>();
  private failures = 0;
  private nextRejectWarning = 0;

  constructor(graph: Graph, settings: RunSettings) {
    this.settings = settings;
    this.ended = this.supervise(graph);
  }

  get isStopping(): boolean {
    return this.stopping.signal.aborted;
  }

  /** Stops reading. It ends when what is in hand is committed. */
  stop(): void {
    this.stopping.abort();
  }

  private async supervise(first: Graph): Promise<RunEnd> {
    const { signal } = this.stopping;
    let found: NewFields | undefined;
    for (let graph: Graph | undefined = first; !signal.aborted; graph = undefined) {
      try {
        if (found) graph = await addFields(found, this.settings.plan, this.settings.warn);
        found = undefined;
        graph ??= await this.settings.plan();
        if (await this.attempt(graph)) return { status: graph.continuous ? 'STOPPED' : 'COMPLETED' };
      } catch (error) {
        if (signal.aborted && error === signal.reason) break;
        if (error instanceof NewFields) {
          found = error;
          continue;
        }
        if (!(error instanceof Failure) || error.kind === 'fatal' || error.kind === 'row' || this.settings.isOneOff)
          return { status: 'FAILED', message: messageOf(error) };
        const isOutage = error.kind !== 'altered' || this.failures >= QUIET_ALTERATIONS;
        if (isOutage && this.outage !== error.message) this.settings.warn(`${error.message}; retrying`);
        if (isOutage) this.outage = error.message;
        this.settings.count('retries');
        await sleep(Math.min(FIRST_BACKOFF_MS * 2 ** this.failures++, LONGEST_BACKOFF_MS), undefined, { signal }).catch(
          () => {},
        );
      }
    }
    return { status: 'STOPPED' };
  }

  /** Says whether the source ran to its end. */
  private async attempt(graph: Graph): Promise<boolean> {
    const { database, name, id, warn } = this.settings;
    const acquired = await graph.target.acquire({
      database,
      name,
      id,
      fingerprint: graph.source.fingerprint,
      hasPartitions: graph.hasPartitions,
      tables: graph.tables,
    });
    const writers = [acquired].flat();
    const open = new Set(writers);
    const close = (writer: TargetWriter): void => void (open.delete(writer) && writer.close());
    const impatience = fromEvent(this.stopping.signal, 'abort')
      .pipe(delay(STOP_PATIENCE_MS))
      .subscribe(() => writers.filter(({ connectionName }) => connectionName).forEach(close));
    try {
      const checkpoints = await this.settings.checkpointsOf(writers[0].pipelineId);
      await checkpoints.reconcile(lowestHorizons(writers.map(({ horizons }) => horizons)));
      const acknowledger = graph.source.acknowledger?.({
        pipelineName: outwardName(this.settings),
        ledger: checkpoints,
        warn,
      });
      try {
        return await this.pump(graph, writers, checkpoints, acknowledger);
      } finally {
        await acknowledger?.close();
        // Notes can be lost without harm, and the error that ended the run matters more.
        await checkpoints.save().catch(() => {});
      }
    } finally {
      impatience.unsubscribe();
      writers.forEach(close);
    }
  }

  private async pump(
    graph: Graph,
    writers: readonly TargetWriter[],
    checkpoints: Checkpoints,
    acknowledger: Acknowledger | undefined,
  ): Promise<boolean> {
    const { resources, untilIdle, warn, count } = this.settings;
    const { signal } = this.stopping;
    const account = resources.openAccount();
    const finite = untilIdle || !graph.continuous;
    const paceMs = Math.max(...writers.map((writer) => writer.paceMs ?? 0));
    const batcher = new Batcher(account, { groupRows: writers[0].groupRows, paceMs, finite });
    const emptyFields = new EmptyFields(graph);
    const untakenFields = graph.reportsUntaken ? new UntakenFields() : undefined;
    const fanOut = new FanOut({
      pipeline: graph.name,
      transform: graph.transform,
      writers,
      checkpoints,
      toleranceOf: (writer) => this.toleranceOf(graph, writer),
      stopping: signal,
      warn,
      onCommitted: (commit) => {
        acknowledger?.advanced();
        this.onCommitted(commit);
      },
    });
    const { replacesBy } = graph;
    const committing = replacesBy ? new (await import('./replacer.ts')).Replacer(fanOut, account, replacesBy) : fanOut;
    const subscription = new Subscription(() => batcher.end());
    const stop = (): void => subscription.unsubscribe();
    let ending: { readonly error: unknown } | 'complete' | undefined;
    const endWith = (reason: typeof ending): void => {
      ending ??= reason;
      stop();
    };

    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    const settings = {
      finite,
      furthestOf: writers.length > 1 ? (streamId: string) => fanOut.furthestOf(streamId) : undefined,
      fileErrors: this.settings.fileErrors ?? (graph.continuous ? 'tolerate' : 'fail'),
      isFileErrorsStated: this.settings.fileErrors !== undefined,
      onlyAdds: !replacesBy,
      ledger: checkpoints,
      warn,
      count,
    };
    for (const { invalidated } of writers)
      subscription.add(invalidated.subscribe({ error: (error) => endWith({ error }) }));
    subscription.add(
      flowOf(graph, resources, account, settings).subscribe({
        next: (event) => {
          const error = graph.addsColumns && event.kind === 'part' && newFieldsIn(event, graph);
          if (error) return endWith({ error });
          batcher.add(event);
          emptyFields.take(event, warn);
          if (event.kind === 'part') untakenFields?.take(event, warn);
          if (event.kind === 'caught-up' && batcher.isEmpty) this.recovered();
        },
        error: (error) => endWith({ error }),
        complete: () => endWith('complete'),
      }),
    );

    try {
      for (let spans = await batcher.next(); spans; spans = await batcher.next()) {
        const done = await committing.commit(spans);
        for (const part of done) part.free();
        account.release(done.reduce((sum, { weight }) => sum + weight, 0));
      }
    } finally {
      stop();
      signal.removeEventListener('abort', stop);
      account.close();
    }
    if (typeof ending === 'object') throw ending.error;
    return ending === 'complete';
  }

  private toleranceOf({ name, errors, continuous }: Graph, { connectionName: connection }: TargetWriter): Tolerance {
    const stated = this.settings.errorLimit ?? errors?.limit;
    const wanted = stated ?? (continuous ? -1 : 0);
    const limit = wanted < 0 ? Number.POSITIVE_INFINITY : wanted;
    const streak = continuous && stated === undefined ? new RejectStreak(name) : undefined;
    const tolerance = this.tolerances.get(connection) ?? { limit, skipped: errors?.skipped, streak, used: 0 };
    this.tolerances.set(connection, tolerance);
    return tolerance;
  }

  private recovered(): void {
    this.failures = 0;
    this.outage = undefined;
  }

  private onCommitted({ rejected }: Commit): void {
    this.recovered();
    this.settings.count('commits');
    if (rejected.length === 0 || this.settings.isOneOff || Date.now() < this.nextRejectWarning) return;
    this.nextRejectWarning = Date.now() + REJECT_WARNING_INTERVAL_MS;
    const others = rejected.length > 1 ? ` (and ${plural(rejected.length - 1, 'other')})` : '';
    this.settings.warn(`rejected ${describeRejected(rejected[0])}${others}. See sys.pipeline_errors`);
  }
}
