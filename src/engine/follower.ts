import { firstValueFrom, fromEvent, race, Subscription } from 'rxjs';
import { PenstockError } from '../core/errors.ts';
import { grouped, plural } from '../core/names.ts';
import { pipelineLabel } from '../core/pipeline-label.ts';
import type { PipelineName } from '../core/target.ts';
import type { RunEnd } from '../runtime/pipeline-run.ts';
import { pipelineKey } from '../state/catalog.ts';
import type { Mentioned, Pipelines } from './pipelines.ts';
import { progressOf } from './progress.ts';
import type { LogLevel, Progress, Script } from './protocol.ts';
import type { Running, StartOptions } from './runs.ts';

type Log = (level: LogLevel, message: string, pipeline: string) => void;

interface Followed {
  /** The session started it, and did not find it running. */
  isOwn: boolean;
  /** A statement waits for it, and so reports its failure. */
  readonly isAwaited: boolean;
  failure?: string;
}

/** Starts pipelines for one session, tells it what they do, and waits for them. */
export class Follower {
  private readonly pipelines: Pipelines;
  private readonly log: Log;
  /** By `pipelineKey`. */
  private readonly followed = new Map<string, Followed>();
  private readonly subscription = new Subscription();

  /** With `hearsAll`, it also logs for the pipelines that other sessions started. */
  constructor(pipelines: Pipelines, log: Log, hearsAll: boolean) {
    const { warnings, ends } = pipelines.runs;
    const hears = (pipeline: PipelineName): boolean => hearsAll || this.of(pipeline) !== undefined;
    this.pipelines = pipelines;
    this.log = log;
    this.subscription.add(
      warnings.subscribe(({ pipeline, message }) => hears(pipeline) && this.tell('warning', pipeline, message)),
    );
    this.subscription.add(ends.subscribe(({ pipeline, end }) => hears(pipeline) && this.onEnd(pipeline, end)));
    this.subscription.add(
      pipelines.renames.subscribe(({ from, to }) => {
        const followed = this.of(from);
        this.followed.delete(pipelineKey(from));
        if (followed) this.followed.set(pipelineKey(to), followed);
      }),
    );
  }

  async start(pipeline: Mentioned, options: StartOptions, { untilIdle, sequential }: Script): Promise<void> {
    await this.begin(pipeline, { ...options, untilIdle }, sequential === true, { isOwn: true, isAwaited: false });
  }

  /** Loads what the source holds now, and throws if that fails. `signal` stops it. */
  async load(pipeline: Mentioned, options: StartOptions, signal: AbortSignal): Promise<void> {
    const followed: Followed = { isOwn: true, isAwaited: true };
    const isIt = (running: Pick<Running, 'pipeline' | 'isFinite'>): boolean =>
      running.isFinite && this.of(running.pipeline) === followed;
    const stop = (): void => void this.pipelines.stop(isIt);
    signal.addEventListener('abort', stop);
    try {
      await this.begin(pipeline, { ...options, untilIdle: true }, true, followed);
      if (signal.aborted) stop();
      await this.pipelines.whenEnded(isIt);
    } finally {
      signal.removeEventListener('abort', stop);
      if (this.of(pipeline) === followed) this.followed.delete(pipelineKey(pipeline));
    }
    if (followed.failure) throw new PenstockError(`Pipeline ${pipelineLabel(pipeline)} failed: ${followed.failure}`);
  }

  /** Waits until its pipelines have ended, and says whether none failed. */
  async wait(): Promise<boolean> {
    await this.pipelines.whenEnded(({ pipeline }) => this.of(pipeline) !== undefined);
    return [...this.followed.values()].every(({ failure }) => failure === undefined);
  }

  /** `signal` ends the wait, and not the pipelines. */
  async waitForFinite(signal: AbortSignal): Promise<void> {
    const isMeant = (running: Pick<Running, 'pipeline' | 'isFinite'>): boolean =>
      running.isFinite && this.of(running.pipeline) !== undefined;
    if (signal.aborted || ![...this.pipelines.runs.running.values()].some(isMeant)) return;
    await firstValueFrom(race(this.pipelines.whenEnded(isMeant), fromEvent(signal, 'abort')));
  }

  progress(): Progress[] {
    const { pipelines } = this;
    return pipelines
      .all()
      .filter((entry) => this.of(entry) && pipelines.runs.of(entry))
      .map((entry) => progressOf(pipelines.ledgers, entry));
  }

  async stopOwn(): Promise<void> {
    const isOwn = (pipeline: PipelineName): boolean => this.of(pipeline)?.isOwn === true;
    await this.pipelines.stop(({ pipeline }) => isOwn(pipeline));
    await this.pipelines.runs.keepStopped(isOwn);
  }

  close(): void {
    this.subscription.unsubscribe();
  }

  private of(pipeline: PipelineName): Followed | undefined {
    return this.followed.get(pipelineKey(pipeline));
  }

  private async begin(pipeline: Mentioned, options: StartOptions, waits: boolean, followed: Followed): Promise<void> {
    const { pipelines } = this;
    const key = pipelineKey(pipeline);
    const running = pipelines.runs.of(pipeline);
    if (running?.isFinite && waits) await pipelines.whenEnded((each) => pipelineKey(each.pipeline) === key);
    const before = this.followed.get(key);
    const restore = (): void => void (before ? this.followed.set(key, before) : this.followed.delete(key));
    // A refused start must not make a run this session's to stop.
    const refused = (error: unknown): never => {
      restore();
      throw error;
    };
    this.followed.set(key, followed);
    if (options.untilIdle && running && !running.isFinite) {
      // It runs without end. Catching up takes a run that ends, and then that one goes on for whoever started it.
      await pipelines.catchUp(pipeline, options, running.options).catch(refused);
      if (followed.failure === undefined) restore();
    } else if (!(await pipelines.start(pipeline, options).catch(refused))) {
      followed.isOwn = before?.isOwn === true;
      this.tell('info', pipeline, 'already running');
    }
  }

  private onEnd(pipeline: PipelineName, { status, message = '' }: RunEnd): void {
    const followed = this.of(pipeline);
    if (status === 'FAILED') {
      if (followed) followed.failure = message;
      if (!followed?.isAwaited) this.tell('error', pipeline, `failed: ${message}`);
      return;
    }
    const entry = this.pipelines.find(pipeline);
    if (!entry) return;
    const { loaded, filtered, rejected, filesDone, partitions } = progressOf(this.pipelines.ledgers, entry);
    const counts = `${plural(loaded, 'record')} loaded, ${grouped(filtered)} filtered and ${grouped(rejected)} rejected`;
    const streams = partitions
      ? `${plural(partitions.count, 'partition')}, lag ${grouped(partitions.lag)}`
      : `${plural(filesDone, 'file')} done`;
    this.tell('info', pipeline, `${status.toLowerCase()}. In all, ${counts}; ${streams}`);
  }

  private tell(level: LogLevel, pipeline: PipelineName, message: string): void {
    this.log(level, `${pipelineLabel(pipeline)}: ${message}`, pipelineLabel(pipeline));
  }
}
