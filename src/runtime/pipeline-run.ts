import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, isDiskFull, isTransient, messageOf } from '../core/errors.ts';
import { plural } from '../core/names.ts';
import type { Membership } from '../core/share.ts';
import type { FileErrors } from '../core/source.ts';
import type { Commit, PipelineName, TargetWriter } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import type { Checkpoints } from '../state/checkpoints.ts';
import { acquire, attempt, type Supervisor } from './attempt.ts';
import type { Tolerance } from './committer.ts';
import type { Resources } from './flow.ts';
import { addFields, NewFields } from './new-fields.ts';
import { describeRejected } from './ranges.ts';
import { RejectStreak } from './reject-streak.ts';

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
  /** In a cluster, it loads only the streams that this gives it. */
  readonly membership?: Membership;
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
const QUIET_FAILURES = 5;
/** After these, which take three seconds or more, a node leaves its streams to the others until it can load again. */
const FAILURES_BEFORE_LEAVING = 7;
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
    this.ended = this.supervise(graph).finally(() => settings.membership?.leave());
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
        if (await this.load(graph)) return { status: graph.continuous ? 'STOPPED' : 'COMPLETED' };
      } catch (error) {
        if (signal.aborted && error === signal.reason) break;
        if (error instanceof NewFields) {
          found = error;
          continue;
        }
        if (!(error instanceof Failure) || !this.waitsOut(error, first))
          return { status: 'FAILED', message: messageOf(error) };
        const { membership } = this.settings;
        // A stream's last owner may commit once more as it is handed over.
        const isRoutine = error.kind === 'altered' || (membership && error.kind === 'fenced');
        const isOutage = !isRoutine || this.failures >= QUIET_FAILURES;
        if (isOutage && this.outage !== error.message) this.settings.warn(`${error.message}; retrying`);
        if (isOutage) this.outage = error.message;
        this.settings.count('retries');
        if (this.failures + 1 >= FAILURES_BEFORE_LEAVING) await membership?.leave();
        await sleep(Math.min(FIRST_BACKOFF_MS * 2 ** this.failures++, LONGEST_BACKOFF_MS), undefined, { signal }).catch(
          () => {},
        );
      }
    }
    return { status: 'STOPPED' };
  }

  private waitsOut(failure: Failure, { continuous }: Graph): boolean {
    if (this.settings.isOneOff) return false;
    if (isDiskFull(failure)) return continuous && !this.settings.untilIdle;
    return failure.kind !== 'fatal' && failure.kind !== 'row';
  }

  /** Says whether the source ran to its end. */
  private async load(graph: Graph): Promise<boolean> {
    const { settings } = this;
    const { membership } = settings;
    const { signal: stopping } = this.stopping;
    // A node that cannot load must not take streams from those that can.
    if (membership && !membership.isJoined) for (const writer of await acquire(graph, settings)) writer.close();
    const assignment = await membership?.assignment(stopping);
    if (assignment) settings.count('assignments');
    const run: Supervisor = {
      settings,
      stopping,
      toleranceOf: (writer) => this.toleranceOf(graph, writer),
      onCommitted: (commit) => this.onCommitted(commit),
      onIdle: () => this.recovered(),
    };
    return attempt(graph, run, assignment).catch((error: unknown) => {
      if (assignment?.revoked.aborted && isTransient(error)) return false;
      throw error;
    });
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
