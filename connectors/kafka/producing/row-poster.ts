import { Failure } from '../../../src/core/errors.ts';
import type { Rejection } from '../../../src/core/format.ts';
import { grouped } from '../../../src/core/names.ts';
import type { SqlEngine } from '../../../src/core/sql-engine.ts';
import type { TableRows } from '../../../src/core/target.ts';
import { Refusal, type RowFormat } from '../encode/row-format.ts';
import { groupBy } from '../protocol/requests.ts';
import type { Outbox } from './outbox.ts';
import { partitionOf } from './partitioner.ts';
import { type MessageChunk, type MessagePlan, planMessages } from './row-messages.ts';
import type { Topic } from './topics.ts';

export interface Listener {
  refuse(row: number, rejection: Rejection): unknown;
  /** Called between chunks of rows, when the outbox may be emptied. */
  pause(): Promise<void>;
}

type PostRow = (chunk: MessageChunk, index: number) => void;

/** Rows with no key go to one partition until they come to this, which makes for few and large batches. */
const STICKY_BYTES = 64 * 1024;
const ROWS_BETWEEN_PAUSES = 2048;

/** Turns rows into messages, each in its partition. */
export class RowPoster {
  private readonly engine: SqlEngine;
  private readonly format: RowFormat;
  private readonly plans = new Map<string, MessagePlan>();
  private turn = 0;

  constructor(engine: SqlEngine, format: RowFormat) {
    this.engine = engine;
    this.format = format;
  }

  async post(
    rows: readonly TableRows[],
    topicOf: (name: string) => Topic,
    outbox: Outbox,
    listener: Listener,
  ): Promise<void> {
    for (const [name, blocks] of groupBy(rows, ({ table }) => table.name)) {
      const postRow = this.posterTo(topicOf(name), outbox, listener);
      if (blocks.length > 1) await this.postMerged(blocks, postRow, listener);
      else {
        await this.read(blocks[0], (chunk) => {
          for (let index = 0; index < chunk.rowNumbers.length; index++) postRow(chunk, index);
          return listener.pause();
        });
      }
    }
  }

  /** The messages of several INTO blocks keep their records' order, so a key's tombstone stays before its next value. */
  private async postMerged(blocks: readonly TableRows[], postRow: PostRow, listener: Listener): Promise<void> {
    const all: { row: number; chunk: MessageChunk; index: number }[] = [];
    for (const block of blocks) {
      await this.read(block, (chunk) => {
        for (const [index, row] of chunk.rowNumbers.entries()) all.push({ row, chunk, index });
      });
    }
    for (const [count, { chunk, index }] of all.sort((left, right) => left.row - right.row).entries()) {
      postRow(chunk, index);
      if (count % ROWS_BETWEEN_PAUSES === 0) await listener.pause();
    }
  }

  private async read(rows: TableRows, take: (chunk: MessageChunk) => unknown): Promise<void> {
    if (rows.onDuplicate || rows.merge)
      throw new Failure(
        'fatal',
        `Topic ${rows.table.name} has no duplicate keys to handle. For a compacted topic, give _key.`,
      );
    const key = JSON.stringify([rows.table, rows.columns]);
    const plan = this.plans.get(key) ?? (await planMessages(rows, this.engine, this.format));
    this.plans.set(key, plan);
    await this.engine.readVectors(`SELECT ${plan.select} FROM (${rows.query})`, (vectors, count) =>
      take(plan.bind(vectors, count)),
    );
  }

  private posterTo(topic: Topic, outbox: Outbox, listener: Listener): PostRow {
    const post = outbox.open(topic, true);
    const { length: count } = topic.partitions;
    const needsKey = topic.cleanupPolicy.includes('compact');
    let stuckBytes = STICKY_BYTES;
    const sticky = (size: number): number => {
      if (stuckBytes >= STICKY_BYTES) [this.turn, stuckBytes] = [this.turn + 1, 0];
      stuckBytes += size;
      return this.turn % count;
    };
    return (chunk, index) => {
      try {
        const message = chunk.messageAt(index);
        const { key, value, partition: stated } = message;
        if (needsKey && key.length < 0) throw new Refusal(`topic ${topic.name} is compacted, and needs a key`, '_key');
        if (stated !== undefined && (stated < 0 || stated >= count))
          throw new Refusal(`topic ${topic.name} has no partition ${stated}`, '_partition');
        if (post(message, stated ?? (key.length < 0 ? sticky(value.length + 1) : partitionOf(key, count)))) return;
        throw new Refusal(
          `its message is more than the ${grouped(topic.maxBatchBytes)} bytes that topic ${topic.name} takes`,
        );
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        listener.refuse(chunk.rowNumbers[index], { kind: 'value', message: error.message, column: error.column });
      }
    };
  }
}
