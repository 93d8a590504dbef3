import { setTimeout as sleep } from 'node:timers/promises';
import type { Subscriber } from 'rxjs';
import { Failure } from '../../src/core/errors.ts';
import { partitionName } from '../../src/core/message.ts';
import type { MessageSlice, SourceContext, SourceEvent } from '../../src/core/source.ts';
import type { Cluster, Partition } from './cluster.ts';
import type { Cursor } from './cursor.ts';
import { checkContinuity, logsOf } from './positions.ts';
import { refusal } from './protocol/broker.ts';
import { type Fetched, fetch, type Wanted } from './protocol/fetch.ts';
import { addressLabel } from './protocol/requests.ts';
import { cutParcels } from './records/parcels.ts';

export interface FetcherParts {
  readonly cluster: Cluster;
  readonly context: Pick<SourceContext, 'pipelineName' | 'credits' | 'count'>;
  readonly subscriber: Subscriber<SourceEvent>;
  readonly readsCommitted: boolean;
  fetcherCount(): number;
  /** Whether all of the source's fetchers are. */
  isCaughtUp(): boolean;
}

const OFFSET_OUT_OF_RANGE = 1;
/** What a source's fetchers ask for at a time, together and each at least. */
const FETCH_BYTES = 4 * 1024 * 1024;
const LEAST_FETCH_BYTES = 1024 * 1024;
/** How long a broker may hold a fetch for want of messages. It doubles while none come. */
const SHORTEST_WAIT_MS = 4;
const LONGEST_WAIT_MS = 500;
/** At the end of a busy partition, fetching without pause would spend a core on a few messages at a time. */
const LEAST_INTERVAL_MS = 6;

/** Fetches the partitions that one broker leads. It is one answer ahead of its credits, and no more. */
export class Fetcher {
  private readonly parts: FetcherParts;
  /** By name. A broker fills an answer in this order, so a partition that was served goes to the back. */
  private readonly cursors = new Map<string, Cursor>();
  /** A broker looks into each partition that it is asked for, even once its answer is full. So after such a one, it is asked for fewer. */
  private breadth = Number.POSITIVE_INFINITY;
  private waitMs = SHORTEST_WAIT_MS;
  private nextFetchAt = 0;
  private isEmitting = false;

  constructor(cursors: readonly Cursor[], parts: FetcherParts) {
    this.parts = parts;
    this.add(cursors);
  }

  get isCaughtUp(): boolean {
    return !this.isEmitting && [...this.cursors.values()].every(({ isCaughtUp }) => isCaughtUp);
  }

  add(cursors: readonly Cursor[]): void {
    for (const cursor of cursors) this.cursors.set(cursor.partition.name, cursor);
  }

  async run(): Promise<void> {
    const { context, subscriber, isCaughtUp } = this.parts;
    let next = this.fetchOnce();
    for (let slices = await next; slices && !subscriber.closed; slices = await next) {
      const wasAtEnd = this.isCaughtUp;
      this.isEmitting = true;
      next = this.fetchOnce();
      // Its failure is met after what came before it is passed on.
      next.catch(() => {});
      for (const slice of slices) {
        await context.credits.acquire(slice.parcel.bytes.length);
        subscriber.next(slice);
      }
      this.isEmitting = false;
      if (wasAtEnd && isCaughtUp()) subscriber.next({ kind: 'caught-up' });
    }
  }

  /** Gives undefined when every partition has been read as far as the run goes. */
  private async fetchOnce(): Promise<MessageSlice[] | undefined> {
    const { cluster, context, readsCommitted, fetcherCount } = this.parts;
    const pause = this.nextFetchAt - performance.now();
    if (pause > 0) await sleep(pause, undefined, { ref: pause <= LEAST_INTERVAL_MS });
    const wanted = this.wanted();
    if (wanted.length === 0) return undefined;

    const [{ leader }] = wanted;
    const started = performance.now();
    const bytes = Math.max(LEAST_FETCH_BYTES, Math.floor(FETCH_BYTES / fetcherCount()));
    const request = fetch(wanted, { waitMs: this.waitMs, bytes, readsCommitted }, (fetched) => this.take(fetched));
    const { error, throttleMs, partitions } = await cluster.broker(leader, 'fetch').send(request);
    context.count('kafka_fetches');
    if (error !== 0) throw refusal(error, `a fetch from ${addressLabel(leader)}`);
    for (const { cursor, error } of partitions) {
      if (error === OFFSET_OUT_OF_RANGE) await this.explainRange(cursor);
      if (error !== 0) throw refusal(error, cursor.partition.name);
    }

    const slices = partitions.flatMap(({ slices }) => slices);
    const isFull = slices.reduce((sum, { parcel }) => sum + parcel.bytes.length, 0) > bytes / 2;
    this.breadth = isFull ? partitions.filter(({ slices }) => slices.length > 0).length * 2 : Number.POSITIVE_INFINITY;
    const isAtEnd = [...this.cursors.values()].every(({ isCaughtUp }) => isCaughtUp);
    this.waitMs = slices.length > 0 ? SHORTEST_WAIT_MS : Math.min(this.waitMs * 2, LONGEST_WAIT_MS);
    this.nextFetchAt = Math.max(
      performance.now() + throttleMs - 1,
      isAtEnd || slices.length === 0 ? started + LEAST_INTERVAL_MS : 0,
    );
    return slices;
  }

  /** Only those that are behind count, or the quiet ones at the front would keep them out. */
  private wanted(): (Partition & Wanted)[] {
    const wanted: (Partition & Wanted)[] = [];
    let behind = 0;
    for (const { partition, position, isDone, isCaughtUp } of this.cursors.values()) {
      if (isDone) continue;
      wanted.push({ ...partition, position });
      if (!isCaughtUp && ++behind >= this.breadth) break;
    }
    return wanted;
  }

  private take(fetched: Fetched): { cursor: Cursor; error: number; slices: MessageSlice[] } {
    const { cursors } = this;
    const { credits, count } = this.parts.context;
    const name = partitionName(fetched.topic, fetched.partition);
    const cursor = cursors.get(name);
    if (!cursor) throw new Failure('retry', `Kafka answered for ${name}, which was not asked for`);
    if (fetched.error !== 0) return { cursor, error: fetched.error, slices: [] };
    const parcels = cutParcels(fetched, cursor.position, cursor.until, credits.sliceBytes, name);
    cursor.sawEnd(fetched.end);
    if (parcels.length > 0) {
      cursor.position = parcels[parcels.length - 1].to;
      cursors.delete(name);
      cursors.set(name, cursor);
      count('kafka_bytes', fetched.records.length);
    }
    return { cursor, error: 0, slices: parcels.map((parcel) => ({ kind: 'messages', read: cursor.read, parcel })) };
  }

  private async explainRange({ partition, read, position }: Cursor): Promise<void> {
    const { cluster, context } = this.parts;
    const now = (await cluster.partitions(() => true)).filter(({ name }) => name === partition.name);
    for (const log of await logsOf(cluster, now))
      await checkContinuity(cluster, log, { ...read.from, position }, context.pipelineName);
  }
}
