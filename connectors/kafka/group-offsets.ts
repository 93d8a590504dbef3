import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../src/core/errors.ts';
import { splitPartitionName } from '../../src/core/message.ts';
import { Signal } from '../../src/core/signal.ts';
import type { Acknowledger, SourceContext } from '../../src/core/source.ts';
import { Cluster } from './cluster.ts';
import { refusal } from './protocol/broker.ts';
import { type Address, findCoordinator, offsetCommit, UNKNOWN_TOPIC } from './protocol/requests.ts';
import type { Settings } from './settings.ts';

type Context = Pick<SourceContext, 'pipelineName' | 'ledger' | 'warn'>;

const INTERVAL_MS = 1000;
/** A broker forgets the offsets of a group with no members, after a week by default. */
const RENEWAL_MS = 3_600_000;
const LAST_ATTEMPT_MS = 1000;
/** Error codes for a coordinator that is loading, is not yet chosen, or has moved. A cluster's first group meets them. */
const COORDINATOR_PENDING = [14, 15, 16];
const PENDING_MS = 100;
const FAILURES_BEFORE_WARNING = 3;

/** Copies the horizons to a consumer group, once a second at most. */
export class GroupOffsets implements Acknowledger {
  private readonly context: Context;
  private readonly cluster: Cluster;
  private readonly group: string;
  private readonly moved = new Signal();
  private readonly closing = new Signal();
  private readonly running: Promise<void>;
  private coordinator: Address | undefined;
  private isBehind = true;
  private isClosing = false;
  private isCoordinatorPending = false;
  private failures = 0;

  constructor(settings: Settings, context: Context) {
    this.context = context;
    this.cluster = new Cluster(settings);
    this.group = settings.groupId ?? `penstock-${context.pipelineName}`;
    this.running = this.run();
  }

  advanced(): void {
    this.isBehind = true;
    this.moved.raise();
  }

  async close(): Promise<void> {
    this.isClosing = true;
    this.moved.raise();
    this.closing.raise();
    const timer = setTimeout(() => this.cluster.close(), LAST_ATTEMPT_MS);
    await this.running;
    if (this.isBehind) await this.commit();
    // The cluster is closed in the end, and then nothing is pending.
    while (this.isCoordinatorPending) await sleep(PENDING_MS).then(() => this.commit());
    clearTimeout(timer);
    this.cluster.close();
  }

  private async run(): Promise<void> {
    while (!this.isClosing) {
      await this.commit();
      await this.closing.wait(INTERVAL_MS);
      if (!this.isBehind && !this.isClosing) await this.moved.wait(RENEWAL_MS);
    }
  }

  private async commit(): Promise<void> {
    const { cluster, group } = this;
    const offsets = [...this.context.ledger.checkpoints].flatMap(([name, { horizon }]) =>
      horizon ? [{ ...splitPartitionName(name), offset: horizon.place.position }] : [],
    );
    this.isBehind = false;
    this.isCoordinatorPending = false;
    if (offsets.length === 0) return;
    try {
      this.coordinator ??= await this.findCoordinator();
      const answers = await cluster.broker(this.coordinator).send(offsetCommit(group, offsets));
      const refused = answers.find(({ error }) => error !== 0 && error !== UNKNOWN_TOPIC);
      if (refused) throw this.refused(refused.error);
      this.failures = 0;
    } catch (error) {
      this.coordinator = undefined;
      this.isBehind = true;
      if (++this.failures === FAILURES_BEFORE_WARNING)
        this.context.warn(
          `offsets are not reaching group ${group}, which affects lag monitors only: ${messageOf(error)}`,
        );
    }
  }

  private refused(code: number): Error {
    this.isCoordinatorPending = COORDINATOR_PENDING.includes(code);
    return refusal(code, `group ${this.group}`);
  }

  private async findCoordinator(): Promise<Address> {
    const { error, host, port } = await this.cluster.askAny(findCoordinator(this.group));
    if (error !== 0) throw this.refused(error);
    return { host, port };
  }
}
