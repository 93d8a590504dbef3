import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import type { Engine } from '../engine.ts';

const PREFIX = 'error-retention/';
const SWEEPS_PER_RETENTION = 10;
const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 5 * 60_000;
/** How long a process that is ending waits for a sweep. */
const CLOSE_PATIENCE_MS = 15_000;

interface Policy {
  readonly seconds: number;
  readonly timer: NodeJS.Timeout;
  sweptAt?: number;
  /** Why the last sweep did not finish. */
  fault?: string;
}

/** Removes the rejected records that have outlived their pipeline's stated retention. */
export class ErrorRetention {
  /** By pipeline id. */
  readonly policies = new Map<string, Policy>();
  private readonly engine: Engine;
  /** Those under way, by pipeline id. None of them fails. */
  private readonly sweeps = new Map<string, Promise<void>>();
  private isClosed = false;

  constructor(engine: Engine) {
    this.engine = engine;
  }

  async open(): Promise<void> {
    for (const [id, seconds] of await this.engine.store.read<number>(PREFIX)) this.schedule(id, seconds);
    const { runs } = this.engine.pipelines;
    // A process that only loads and ends does not live to its first timer.
    runs.starts.subscribe(({ pipeline, isFinite: ends, recorded }) => {
      const id = this.engine.pipelines.find(pipeline)?.id;
      if (id && ends && this.policies.has(id)) void recorded.then(() => this.sweep(id));
    });
  }

  /** Without `seconds`, they are kept for ever. It resolves when the older ones are gone, or a warning says why not. */
  async set({ id }: Pick<CatalogEntry, 'id'>, seconds: number | undefined): Promise<void> {
    await this.engine.store.write([[PREFIX + id, seconds]], true);
    this.schedule(id, seconds);
    await this.sweeps.get(id);
    await this.sweep(id);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const { timer } of this.policies.values()) clearInterval(timer);
    if (this.sweeps.size > 0)
      await Promise.race([Promise.all(this.sweeps.values()), sleep(CLOSE_PATIENCE_MS, undefined, { ref: false })]);
  }

  private schedule(id: string, seconds: number | undefined): void {
    clearInterval(this.policies.get(id)?.timer);
    if (seconds === undefined) return void this.policies.delete(id);
    const pause = Math.min(Math.max((seconds * 1000) / SWEEPS_PER_RETENTION, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    this.policies.set(id, { seconds, timer: setInterval(() => this.sweep(id), pause).unref() });
  }

  private async sweep(id: string): Promise<void> {
    const policy = this.policies.get(id);
    if (!policy || this.isClosed || this.sweeps.has(id)) return;
    const sweep = this.expire(id, policy).finally(() => this.sweeps.delete(id));
    this.sweeps.set(id, sweep);
    await sweep;
  }

  private async expire(id: string, policy: Policy): Promise<void> {
    const { engine } = this;
    const entry = engine.pipelines.all().find((each) => each.id === id);
    try {
      if (!entry) {
        this.schedule(id, undefined);
        return await engine.store.write([[PREFIX + id, undefined]], false);
      }
      await (await import('./expire.ts')).expireRejected(engine, entry, policy.seconds);
      Object.assign(policy, { sweptAt: Date.now(), fault: undefined });
    } catch (error) {
      const fault = messageOf(error);
      if (entry && fault !== policy.fault)
        engine.pipelines.runs.warnings.next({
          pipeline: entry,
          message: `old rejected records stay for now: ${fault}`,
        });
      policy.fault = fault;
    }
  }
}
