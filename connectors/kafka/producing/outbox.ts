import { BatchBuilder, type Message, roomFor } from '../records/batch-builder.ts';
import type { Compressor } from '../records/compressors.ts';
import type { OutgoingBatch } from './producer.ts';
import type { Topic } from './topics.ts';

/** Readers take a batch whole, and by default ask for 1 MiB of a partition. */
const BATCH_BYTES = 512 * 1024;
/** The most that the unfinished batches of one topic hold. */
const UNFINISHED_BYTES = 32 * 1024 * 1024;

/** Adds a message to a partition. Says whether it did, which it does unless the message is too large for the topic. */
export type Post = (message: Message, partition: number) => boolean;

/** Record batches on their way to the brokers. */
export class Outbox {
  /** The size of the batches that are finished. */
  size = 0;
  private readonly compressor: Compressor | undefined;
  private readonly batches: OutgoingBatch[] = [];
  private readonly finishers: (() => void)[] = [];

  constructor(compressor: Compressor | undefined) {
    this.compressor = compressor;
  }

  open({ partitions, maxBatchBytes }: Topic, hasRows = false): Post {
    const fullSize = Math.min(BATCH_BYTES, maxBatchBytes, UNFINISHED_BYTES / partitions.length);
    const builders = partitions.map(() => new BatchBuilder());
    const finish = (partition: number): boolean => {
      if (builders[partition].count === 0) return true;
      const bytes = builders[partition].finish(this.compressor);
      if (bytes.length > maxBatchBytes) return false;
      this.batches.push({ ...partitions[partition], bytes, hasRows });
      this.size += bytes.length;
      return true;
    };
    this.finishers.push(() => {
      for (const partition of builders.keys()) finish(partition);
    });
    return (message, partition) => {
      const builder = builders[partition];
      if (builder.size + roomFor(message) > fullSize) finish(partition);
      builder.add(message);
      // Only a lone message exceeds the size, and the broker's limit is on what compression leaves of it.
      return builder.size <= fullSize || finish(partition);
    };
  }

  takeAll(): OutgoingBatch[] {
    for (const finish of this.finishers) finish();
    this.size = 0;
    return this.batches.splice(0);
  }
}
