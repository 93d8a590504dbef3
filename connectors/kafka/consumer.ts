import { Observable, type Subscriber } from 'rxjs';
import { Failure } from '../../src/core/errors.ts';
import { splitPartitionName } from '../../src/core/message.ts';
import type { Share } from '../../src/core/share.ts';
import { Signal } from '../../src/core/signal.ts';
import type { SourceContext, SourceEvent } from '../../src/core/source.ts';
import type { Place } from '../../src/core/stream.ts';
import { checkKeys } from './bounds.ts';
import { Cluster, type Partition } from './cluster.ts';
import { Cursor } from './cursor.ts';
import { Fetcher } from './fetcher.ts';
import { checkContinuity, hasBegun, type Log, logsOf, neededOf, offsetsAt, placeIn, placesAt } from './positions.ts';
import { addressLabel, groupBy, LATEST } from './protocol/requests.ts';
import type { Settings } from './settings.ts';

export interface ConsumerContext
  extends Pick<SourceContext, 'pipelineName' | 'finite' | 'credits' | 'ledger' | 'warn' | 'count'> {
  readonly share?: Pick<Share, 'owns' | 'horizons'>;
}

export function consume(settings: Settings, context: ConsumerContext): Observable<SourceEvent> {
  return new Observable((subscriber) => {
    new Consumer(settings, context, subscriber).run().then(
      () => subscriber.complete(),
      (error: unknown) => subscriber.error(error),
    );
  });
}

/**
 * Finds a source's partitions, and keeps a fetcher on each leader. Any change but a new partition
 * ends it with a failure, and the runtime starts another from the target's horizons.
 */
class Consumer {
  private readonly settings: Settings;
  private readonly context: ConsumerContext;
  private readonly subscriber: Subscriber<SourceEvent>;
  private readonly cluster: Cluster;
  private readonly cursors = new Map<string, Cursor>();
  private readonly fetchers = new Map<string, Fetcher>();
  private readonly wake = new Signal();
  private readonly anchored = new Signal();

  constructor(settings: Settings, context: ConsumerContext, subscriber: Subscriber<SourceEvent>) {
    this.settings = settings;
    this.context = context;
    this.subscriber = subscriber;
    this.cluster = new Cluster(settings);
    subscriber.add(() => {
      this.cluster.close();
      this.wake.raise();
      this.anchored.raise();
    });
  }

  async run(): Promise<void> {
    const { context, subscriber, settings, cluster } = this;
    const loadedTopics = new Set(
      Array.from(context.ledger.checkpoints.keys(), (name) => splitPartitionName(name).topic),
    );
    // A broker that has just started may not know of a topic yet.
    const partitions = await cluster.partitions((topic) => !context.finite && loadedTopics.has(topic));
    if (settings.topics instanceof RegExp) this.reportAbsent(settings.topics, loadedTopics, partitions);
    const fetching = await this.add(partitions);
    if (context.finite) await Promise.all(fetching);
    if (context.finite || this.cursors.size === 0) subscriber.next({ kind: 'caught-up' });
    while (!context.finite && !subscriber.closed) {
      await this.wake.wait(settings.refreshMs);
      if (!subscriber.closed) await this.refresh();
    }
  }

  private reportAbsent(pattern: RegExp, loadedTopics: ReadonlySet<string>, partitions: readonly Partition[]): void {
    const present = new Set(partitions.map(({ topic }) => topic));
    if (present.size === 0) this.context.warn('no topic matches TOPIC_PATTERN');
    for (const topic of loadedTopics)
      if (pattern.test(topic) && !present.has(topic)) this.context.warn(`topic ${topic} no longer exists`);
  }

  private async refresh(): Promise<void> {
    const { cluster, cursors } = this;
    const partitions = await cluster.partitions(() => true);
    const known = partitions.filter(({ name }) => cursors.has(name));
    for (const { name, topicId, leader } of known) {
      const { partition: before } = cursors.get(name) as Cursor;
      if (before.topicId !== topicId || addressLabel(before.leader) !== addressLabel(leader))
        throw new Failure('retry', `${name} has moved`);
    }
    // Fetches tell the lag too, but they stop while the target is blocked.
    for (const [name, end] of await cluster.offsets(known, () => LATEST)) cursors.get(name)?.sawEnd(end);
    await this.add(
      partitions.filter(({ name }) => !cursors.has(name)),
      false,
    );
  }

  /** Starts reading partitions, and gives the fetchers' runs that it started for them. */
  private async add(partitions: readonly Partition[], isAtStart = true): Promise<Promise<void>[]> {
    const { context, cluster, settings, subscriber } = this;
    const { ledger, share } = context;
    const isFirst = isAtStart && !hasBegun(ledger) && !share?.horizons.size && partitions.length > 0;
    const isOwn = ({ name }: Partition): boolean => share?.owns(name) ?? true;
    // The first node to run stores where every partition starts, or the others would take theirs for new ones.
    const logs = await logsOf(cluster, isFirst ? partitions : partitions.filter(isOwn));
    const starts = isFirst ? await placesAt(cluster, settings.start, logs) : undefined;
    const ends = context.finite ? await this.endsOf(logs) : undefined;
    const added: Cursor[] = [];
    for (const log of logs) {
      const stored = ledger.checkpoints.get(log.name)?.horizon?.place;
      const until = ends?.get(log.name) ?? Number.POSITIVE_INFINITY;
      if (stored) await checkContinuity(cluster, neededOf(log, stored.position, until), stored, context.pipelineName);
      // A partition that appears later holds nothing from before the pipeline began.
      const from: Place = starts?.get(log.name) ?? placeIn(log, stored?.position ?? log.earliest);
      const cursor = new Cursor(log, from, until, ledger, () => this.anchored.raise());
      added.push(cursor);
      if (!isOwn(log)) continue;
      cursor.sawEnd(log.latest);
      this.cursors.set(log.name, cursor);
    }

    const reads = added.map(({ read }) => read).filter(({ streamId }) => !ledger.checkpoints.get(streamId)?.horizon);
    if (reads.length > 0) subscriber.next({ kind: 'anchors', reads });
    // Any start but the earliest would be another one if it were worked out again, so it is stored before all else.
    if (
      isFirst &&
      logs.some(
        ({ name, earliest }) => settings.start.others !== 'earliest' || starts?.get(name)?.position !== earliest,
      )
    ) {
      subscriber.next({ kind: 'caught-up' });
      await this.anchored.wait();
    }
    const own = added.filter(({ partition }) => isOwn(partition));
    return groupBy(own, ({ partition }) => addressLabel(partition.leader)).flatMap(([leader, led]) =>
      this.fetch(leader, led),
    );
  }

  private async endsOf(logs: readonly Log[]): Promise<Map<string, number>> {
    const { end } = this.settings;
    checkKeys(end, logs);
    const ends = await offsetsAt(this.cluster, end, logs);
    for (const { name, latest } of logs) {
      if ((ends.get(name) as number) <= latest) continue;
      this.context.warn(`${name} ends at offset ${latest} for now, before its ${end.label}`);
      ends.set(name, latest);
    }
    return ends;
  }

  private fetch(leader: string, cursors: Cursor[]): Promise<void>[] {
    const { cluster, context, subscriber, fetchers } = this;
    const known = fetchers.get(leader);
    known?.add(cursors);
    if (known) return [];
    const fetcher = new Fetcher(cursors, {
      cluster,
      context,
      subscriber,
      readsCommitted: this.settings.readsCommitted,
      fetcherCount: () => fetchers.size,
      isCaughtUp: () => [...fetchers.values()].every((each) => each.isCaughtUp),
    });
    fetchers.set(leader, fetcher);
    return [fetcher.run().catch((error: unknown) => subscriber.error(error))];
  }
}
