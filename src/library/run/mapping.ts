import { setImmediate } from 'node:timers/promises';
import { Observable, type OperatorFunction, type Subscriber } from 'rxjs';
import type { Chunk } from '../../../operators/transform/user/read-rows.ts';
import { Batch } from '../../core/batch.ts';
import { isTransient } from '../../core/errors.ts';
import { type Rejection, Verdict } from '../../core/format.ts';
import { countAlike, type Span } from '../../core/part.ts';
import { Signal } from '../../core/signal.ts';
import type { StreamRead } from '../../core/source.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import type { Account } from '../../runtime/credits.ts';
import type { Extracted } from '../../runtime/extract.ts';
import type { FlowSettings, Resources } from '../../runtime/flow.ts';
import { reportMissing } from '../../runtime/ranges.ts';
import { buffersOf } from '../../runtime/worker-messages.ts';
import type { BoundBranch } from '../plan/bind-branch.ts';
import { appetiteOf, runCall } from './calls.ts';
import { MappedPart, sizeOf, type Window } from './mapped-part.ts';
import { RowQueue, type Stager, selectRows } from './select-rows.ts';

export interface MappingContext {
  readonly engine: SqlEngine;
  readonly resources: Resources;
  readonly account: Account;
  readonly settings: FlowSettings;
  readonly branch: BoundBranch;
  /** A read as the pipeline knows it. */
  readOf(read: StreamRead): StreamRead;
}

/** Parts are queried together, up to this many records. */
const GROUP_RECORDS = 32 * 1024;
/** A window's objects should die young, and a slow function's work should be committed as it goes. */
const WINDOW_RECORDS = 2048;
const WINDOW_MS = 250;
const WINDOW_BYTES = 8 * 1024 * 1024;
/** Credits bound what is read. This bounds what is made of it, which may be far more. */
const UNCOMMITTED_BYTES = 80 * 1024 * 1024;

/** Runs a branch's functions on its records, in order, a window of them at a time. */
export function mapping(context: MappingContext): OperatorFunction<Extracted, Extracted> {
  return (source) =>
    new Observable((subscriber) => {
      const mapper = new Mapper(context, subscriber);
      mapper.run().catch((error: unknown) => subscriber.error(error));
      return source.subscribe({
        next: (event) => mapper.add(event),
        error: (error) => mapper.add(() => subscriber.error(error)),
        complete: () => mapper.add(() => subscriber.complete()),
      });
    });
}

class Mapper {
  private readonly context: MappingContext;
  private readonly subscriber: Subscriber<Extracted>;
  /** The source's end waits its turn too. */
  private readonly queue: (Extracted | (() => void))[] = [];
  private readonly wake = new Signal();
  private readonly freed = new Signal();
  private readonly closing = new AbortController();
  private readonly damaged = new WeakMap<StreamRead, string>();
  private readonly reportedMissing = new Set<string>();
  private readonly appetite: number;
  private windowRecords: number;
  private uncommitted = 0;
  private recordsDone = 0;

  constructor(context: MappingContext, subscriber: Subscriber<Extracted>) {
    this.context = context;
    this.subscriber = subscriber;
    this.appetite = appetiteOf(context.branch.root.readers);
    this.windowRecords = this.appetite;
    subscriber.add(() => {
      this.closing.abort();
      this.wake.raise();
      this.freed.raise();
    });
  }

  add(event: Mapper['queue'][number]): void {
    this.queue.push(event);
    this.wake.raise();
  }

  async run(): Promise<void> {
    const { queue, subscriber } = this;
    while (!subscriber.closed) {
      const [next] = queue;
      if (!next) await this.wake.wait();
      else if (typeof next === 'function') return next();
      else if (next.kind === 'part') await this.map(this.takeGroup());
      else subscriber.next(queue.shift() as Extracted);
    }
  }

  private takeGroup(): Span[] {
    const spans: Span[] = [];
    let records = 0;
    for (const part of this.queue) {
      if (typeof part === 'function' || part.kind !== 'part' || records >= GROUP_RECORDS) break;
      spans.push({ part, from: part.skipped ?? 0, to: part.records.count });
      records += part.records.count;
    }
    return spans.slice(0, this.queue.splice(0, countAlike(spans)).length);
  }

  /** No query overlaps the functions: it needs this thread for each chunk, and DuckDB spins on another while it waits. */
  private async map(spans: readonly Span[]): Promise<void> {
    const { transform, readers } = this.context.branch.root;
    const batch = new Batch(spans);
    const isDamaged = spans.some(({ part }) => this.damaged.has(part.read));
    if (isDamaged && spans.length > 1) {
      for (const span of spans) await this.map([span]);
      return;
    }
    if (isDamaged || readers.length === 0 || !batch.verdicts.includes(Verdict.load)) {
      const window = { derived: new Map(), damage: this.damaged.get(spans[0].part.read) };
      return this.emit(batch, 0, batch.rowCount, window);
    }
    let selected: Chunk[][];
    try {
      selected = await selectRows(this.context.engine, (...all) => this.stage(...all), batch);
    } catch (error) {
      const damage = isTransient(error) ? undefined : await transform.findDamage?.(batch);
      if (!damage) throw error;
      const index = spans.findIndex(({ part }) => part === damage.part);
      if (index > 0) await this.map(spans.slice(0, index));
      this.damaged.set(damage.part.read, damage.message);
      return this.map(spans.slice(index));
    }
    const queues = selected.map((chunks) => new RowQueue(chunks));
    await this.callAll(batch, queues);
  }

  private async stage(...[batch, takes]: Parameters<Stager>): ReturnType<Stager> {
    this.closing.signal.throwIfAborted();
    const staged = await this.context.branch.root.transform.stage(batch, takes);
    reportMissing(batch, staged, this.reportedMissing, this.context.settings.warn);
    return staged;
  }

  private async callAll(batch: Batch, queues: readonly RowQueue[]): Promise<void> {
    const { engine, branch, settings } = this.context;
    const { signal } = this.closing;
    for (let from = 0; from < batch.rowCount; ) {
      while (this.uncommitted > UNCOMMITTED_BYTES && !signal.aborted) await this.freed.wait();
      // The target's threads need this one to fill their vectors, and so does the rest of the program.
      await setImmediate(undefined, { signal });
      const wanted = Math.max(1, (settings.limit ?? Number.POSITIVE_INFINITY) - this.recordsDone);
      const to = Math.min(from + Math.min(this.windowRecords, wanted), batch.rowCount);
      const window: Window = { derived: new Map() };
      const started = performance.now();
      for (const [index, { call }] of branch.root.readers.entries())
        await runCall(call, queues[index].before(to), { engine, batch, window, signal });
      const before = this.uncommitted;
      const share = (performance.now() - started) / WINDOW_MS;
      this.emit(batch, from, to, window);
      const fitting = (to - from) / Math.max(share, (this.uncommitted - before) / WINDOW_BYTES);
      this.windowRecords = Math.max(
        this.appetite,
        Math.floor(Math.min(fitting, this.windowRecords * 8, WINDOW_RECORDS)),
      );
      from = to;
    }
  }

  /** Passes on the records from `first` up to `end`, and the parts among them that have none. */
  private emit(batch: Batch, first: number, end: number, window: Window): void {
    const { account, branch, readOf } = this.context;
    const { spans, firstRows } = batch;
    const buffers = [...window.derived.values()].flat().flatMap((records) => buffersOf({ decoded: { records } }));
    const within = spans.flatMap((_, index) => {
      const [start, stop] = [firstRows[index], firstRows[index + 1]];
      const isWithin =
        start < stop ? start < end && stop > first : start >= first && (start < end || end === batch.rowCount);
      return isWithin ? [index] : [];
    });
    this.uncommitted += sizeOf(buffers);
    this.recordsDone += end - first;
    account.hold(sizeOf(buffers), 0);
    for (const index of within) {
      const { part, from: skipped } = spans[index];
      const offset = Math.max(first, firstRows[index]);
      const count = Math.min(end, firstRows[index + 1]) - offset;
      const from = skipped + offset - firstRows[index];
      const verdicts = batch.verdicts.subarray(offset, offset + count);
      const rejections = new Map<number, Rejection>();
      for (let row = verdicts.indexOf(Verdict.rejected); row >= 0; row = verdicts.indexOf(Verdict.rejected, row + 1))
        rejections.set(row, batch.rejections.get(offset + row) as Rejection);
      const records = { count, verdicts, rejections, fields: [] };
      const own = index === within.at(-1) ? buffers : [];
      const mapped = { part, from, to: from + count, branch, read: readOf(part.read), records, window, offset };
      this.subscriber.next(new MappedPart({ ...mapped, buffers: own }, (bytes) => this.onFree(bytes)));
    }
  }

  private onFree(bytes: number): void {
    this.uncommitted -= bytes;
    this.freed.raise();
  }
}
