import { setTimeout as sleep } from 'node:timers/promises';
import type { Failure } from '../../../src/core/errors.ts';
import { Signal } from '../../../src/core/signal.ts';
import { Cluster } from '../cluster.ts';
import { Topics } from '../producing/topics.ts';
import { failureOf } from '../protocol/broker.ts';
import { type Consumer, GroupClient, type Producer } from '../protocol/kafkajs.ts';
import type { Settings } from '../settings.ts';
import { SLOTS } from './slots.ts';

export interface GroupSettings extends Settings {
  /** The cluster's own. */
  readonly topics: readonly [string];
  readonly groupId: string;
  readonly sessionMs: number;
}

/** The slots that one generation of a group has given to a member. */
export interface Lease {
  readonly slots: ReadonlySet<number>;
  readonly slotCount: number;
  readonly revoked: AbortSignal;
}

const HEARTBEATS_PER_SESSION = 10;
const LEAVING_MS = 2000;
/** A posted name is of use only to a node that is listening. */
const RETENTION_MS = 3_600_000;
/** A name has 1 KiB at most, and a broker takes batches of 1 MB. */
const MESSAGES_AT_ONCE = 400;

/** One stay in a consumer group. kafkajs runs the protocol, and fetches nothing. After a failure it is closed. */
export class Member {
  private readonly settings: GroupSettings;
  private readonly client: GroupClient;
  private readonly consumer: Consumer;
  private readonly started: Promise<void>;
  private readonly changed = new Signal();
  private producer: Producer | undefined;
  private dealt: Omit<Lease, 'revoked'> | undefined;
  private revocation: AbortController | undefined;
  private lapse: NodeJS.Timeout | undefined;
  private failure: Failure | undefined;

  constructor(settings: GroupSettings) {
    const { groupId, sessionMs, topics } = settings;
    this.settings = settings;
    this.client = new GroupClient(settings, sessionMs);
    const { consumer, partitionCount } = this.client.consumer(groupId, sessionMs / HEARTBEATS_PER_SESSION);
    const { GROUP_JOIN, HEARTBEAT, REBALANCING, CRASH } = consumer.events;
    this.consumer = consumer;
    consumer.on(GROUP_JOIN, ({ payload }) => {
      consumer.pause([{ topic: topics[0] }]);
      this.deal({ slots: new Set(payload.memberAssignment[topics[0]]), slotCount: partitionCount(topics[0]) });
    });
    consumer.on(HEARTBEAT, () => this.renew());
    consumer.on(REBALANCING, () => this.deal(undefined));
    consumer.on(CRASH, ({ payload }) => this.fail(payload.error));
    this.started = this.start().catch((error: unknown) => this.fail(error));
  }

  async lease(signal: AbortSignal): Promise<Lease> {
    const wake = (): void => this.changed.raise();
    signal.addEventListener('abort', wake);
    while (!signal.aborted && !this.failure && !this.revocation) await this.changed.wait();
    signal.removeEventListener('abort', wake);
    signal.throwIfAborted();
    if (!this.dealt || !this.revocation) throw this.failure;
    return { ...this.dealt, revoked: this.revocation.signal };
  }

  async send(messages: readonly { key: string; value: string; partition: number }[]): Promise<void> {
    const [topic] = this.settings.topics;
    try {
      this.producer ??= this.client.producer();
      await this.producer.connect();
      for (let start = 0; start < messages.length; start += MESSAGES_AT_ONCE)
        await this.producer.send({ topic, messages: messages.slice(start, start + MESSAGES_AT_ONCE) });
    } catch (error) {
      throw failureOf(error, this.settings, `topic ${topic}`);
    }
  }

  /** Where the coordinator cannot be told soon, the session's timeout tells it. */
  async close(): Promise<void> {
    this.deal(undefined);
    const left = this.started.then(() => this.consumer.stop()).catch(() => {});
    await Promise.race([left, sleep(LEAVING_MS, undefined, { ref: false })]);
    this.client.close();
    this.deal(undefined);
  }

  private async start(): Promise<void> {
    const { settings, consumer } = this;
    const cluster = new Cluster(settings);
    await new Topics(cluster)
      .ensure(settings.topics[0], { 'retention.ms': String(RETENTION_MS) }, SLOTS)
      .finally(() => cluster.close());
    await consumer.connect();
    await consumer.subscribe({ topics: [...settings.topics] });
    await consumer.run({ autoCommit: false });
  }

  private deal(dealt: Member['dealt']): void {
    this.revoke();
    this.dealt = dealt;
    this.renew();
  }

  /** A member that the coordinator has not answered for a session may have been replaced, and must stop reading. */
  private renew(): void {
    if (!this.dealt) return;
    clearTimeout(this.lapse);
    this.lapse = setTimeout(() => this.revoke(), this.settings.sessionMs);
    this.revocation ??= new AbortController();
    this.changed.raise();
  }

  private revoke(): void {
    clearTimeout(this.lapse);
    this.revocation?.abort();
    this.revocation = undefined;
  }

  private fail(error: unknown): void {
    this.failure ??= failureOf(error, this.settings, `group ${this.settings.groupId}`);
    this.deal(undefined);
    this.changed.raise();
  }
}
