import { splitPartitionName } from '../../../src/core/message.ts';
import { partitionOf } from '../producing/partitioner.ts';
import { sliceOf } from '../records/byte-writer.ts';

// A slot is a partition of the cluster's topic. A group deals the slots out in turn, and a stream goes with its slot.

/** What a new topic gets. It divides evenly among 1 to 6, 10, 12, 15, 20 or 30 nodes. */
export const SLOTS = 60;
/** Its owner lists the files. */
export const LISTING_SLOT = 0;

/** The partition that any producer gives a message with the file's name as its key. */
export function slotOfFile(name: string, slots: number): number {
  return partitionOf(sliceOf(name), slots);
}

/** A topic's partitions take slots in a row, so they are spread evenly. Topics start at different ones. */
export function slotOfPartition(name: string, slots: number): number {
  const { topic, partition } = splitPartitionName(name);
  return (slotOfFile(topic, Math.ceil(slots / 2)) + partition) % slots;
}
