import { Failure, isRowFailure } from '../../../src/core/errors.ts';
import type { Cluster, Partition } from '../cluster.ts';
import { addPartitions, endTransaction, initProducerId, type ProducerId, produce } from '../protocol/produce.ts';
import { type Address, addressLabel, findCoordinator, groupBy, UNKNOWN_TOPIC } from '../protocol/requests.ts';
import { stamp } from '../records/batch-builder.ts';
import { Code, producerFailure } from './failures.ts';
import { patiently } from './patience.ts';

export interface OutgoingBatch extends Partition {
  readonly bytes: Buffer;
  /** It holds users' rows, so a refusal of it is the fault of one of them. */
  readonly hasRows: boolean;
}

const REQUEST_BYTES = 4 * 1024 * 1024;
/** A coordinator answers so while it starts or moves, and while it writes the last transaction's markers. */
const BUSY: readonly number[] = [Code.coordinatorLoading, Code.concurrentTransactions];
const ELSEWHERE: readonly number[] = [Code.coordinatorNotAvailable, Code.notCoordinator];

/** A transactional producer. It never sends a batch twice: after any failure but a `row` one, it is replaced. */
export class Producer {
  private readonly cluster: Cluster;
  private readonly coordinator: Address;
  private readonly id: ProducerId;
  /** By partition's name. */
  private readonly sequences = new Map<string, number>();
  private readonly offsets = new Map<string, number>();
  /** The partitions of the open transaction. */
  private readonly added = new Set<string>();
  private unanswered = 0;

  private constructor(cluster: Cluster, coordinator: Address, id: ProducerId) {
    this.cluster = cluster;
    this.coordinator = coordinator;
    this.id = id;
  }

  /** Fences the earlier producers of this id, and waits until their last transaction has ended. */
  static async open(cluster: Cluster, transactionalId: string, timeoutMs: number): Promise<Producer> {
    const { error, producer } = await patiently(
      async (): Promise<{ error: number; producer?: Producer }> => {
        const coordinator = await cluster.askAny(findCoordinator(transactionalId, 'transaction'));
        if (coordinator.error !== 0) return coordinator;
        const id = await cluster.broker(coordinator).send(initProducerId(transactionalId, timeoutMs));
        return id.error === 0 ? { error: 0, producer: new Producer(cluster, coordinator, id) } : id;
      },
      ({ error }) => BUSY.includes(error) || ELSEWHERE.includes(error),
    );
    if (!producer) throw producerFailure(error, `transactional id ${transactionalId}`);
    return producer;
  }

  /** Where the last batch that was sent to a partition starts. */
  offsetIn({ name }: Partition): number {
    return this.offsets.get(name) as number;
  }

  /** Commits all that `work` sends, or none of it. */
  async transact(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      // A batch that arrived after the abort would open a transaction that nothing ends. The next producer aborts safely.
      if (this.unanswered > 0) throw error;
      const failure = await this.end('abort');
      throw failure && isRowFailure(error) ? failure : error;
    }
    const failure = await this.end('commit');
    if (!failure) return;
    throw failure.kind === 'retry' ? new Failure('unknown', `a commit was not confirmed: ${failure.message}`) : failure;
  }

  /** Adds batches to the transaction. Those of one partition keep their order. */
  async send(batches: readonly OutgoingBatch[]): Promise<void> {
    await this.add([...new Map(batches.map((batch) => [batch.name, batch])).values()]);
    const sent = await Promise.allSettled(
      groupBy(batches, ({ leader }) => addressLabel(leader)).map(([, led]) => this.sendToLeader(led)),
    );
    throwWorst(sent.flatMap((result) => (result.status === 'rejected' ? [result.reason] : [])));
  }

  private async add(partitions: readonly Partition[]): Promise<void> {
    const fresh = partitions.filter(({ name }) => !this.added.has(name));
    if (fresh.length === 0) return;
    const request = addPartitions(this.id, fresh);
    const refused = await patiently(
      async () => {
        const answers = await this.cluster.broker(this.coordinator).send(request);
        return answers.find(({ error }) => error !== 0 && error !== Code.notAttempted);
      },
      // A coordinator may be the last to hear of a new topic.
      (answer) => answer !== undefined && [...BUSY, UNKNOWN_TOPIC].includes(answer.error),
    );
    if (refused) throw producerFailure(refused.error, `topic ${refused.topic}`);
    for (const { name } of fresh) this.added.add(name);
  }

  /** With one request at a time, a refused batch leaves no gap in its partition's sequence. */
  private async sendToLeader(batches: readonly OutgoingBatch[]): Promise<void> {
    const queues = groupBy(batches, ({ name }) => name).map(([, queue]) => queue);
    while (queues.length > 0) {
      const turn: OutgoingBatch[] = [];
      for (let left = queues.length, size = 0; left > 0 && size < REQUEST_BYTES; left--) {
        const [first, ...rest] = queues.shift() as OutgoingBatch[];
        turn.push(first);
        size += first.bytes.length;
        if (rest.length > 0) queues.push(rest);
      }
      await this.produce(turn);
    }
  }

  private async produce(batches: readonly OutgoingBatch[]): Promise<void> {
    const next = batches.map(({ name, bytes }) => stamp(bytes, this.id, this.sequences.get(name) ?? 0));
    this.unanswered++;
    const answers = await this.cluster.broker(batches[0].leader).send(produce(this.id, batches));
    this.unanswered--;
    throwWorst(
      batches.flatMap(({ name, topic, partition, hasRows }, index) => {
        const answer = answers.find((each) => each.partition === partition && each.topic === topic);
        if (!answer) return [new Failure('retry', `Kafka gave no answer for ${name}`)];
        if (answer.error !== 0) return [producerFailure(answer.error, `topic ${topic}`, hasRows)];
        this.sequences.set(name, next[index]);
        this.offsets.set(name, answer.offset);
        return [];
      }),
    );
  }

  /** Gives its failure, if any. It is asked once, so a refusal cannot be that of a commit that has already happened. */
  private async end(how: 'commit' | 'abort'): Promise<Failure | undefined> {
    if (this.added.size === 0) return undefined;
    this.added.clear();
    return this.cluster
      .broker(this.coordinator)
      .send(endTransaction(this.id, how))
      .then(
        ({ error }) =>
          error === 0 ? undefined : producerFailure(error, `transactional id ${this.id.transactionalId}`),
        (error: Failure) => error,
      );
  }
}

/** A `row` failure would let the producer go on, so any other comes first. */
function throwWorst(failures: readonly unknown[]): void {
  if (failures.length > 0) throw failures.find((failure) => !isRowFailure(failure)) ?? failures[0];
}
