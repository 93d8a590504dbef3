import type { PipelineRecord } from '../../../src/core/destination.ts';
import { Failure } from '../../../src/core/errors.ts';
import { parseObject } from '../../../src/core/json.ts';
import type { Horizon } from '../../../src/core/stream.ts';
import { NO_HEADERS } from '../records/batch-builder.ts';
import { sliceOf } from '../records/byte-writer.ts';
import type { Outbox } from './outbox.ts';
import type { Entry } from './read-committed.ts';
import type { Topic } from './topics.ts';

export interface State {
  readonly record: PipelineRecord | undefined;
  readonly horizons: ReadonlyMap<string, Horizon>;
}

const VERSION = 1;

/** Small segments let compaction keep the topic short, since each start reads it whole. */
export const STATE_TOPIC_CONFIG = {
  'cleanup.policy': 'compact',
  'segment.bytes': String(16 * 1024 * 1024),
  'unclean.leader.election.enable': 'false',
};

/**
 * A pipeline's messages in the state topic. A key is a JSON array of the connection, the pipeline, and then
 * "record", "barrier", or "horizon" and a stream's id. Two connections of one pipeline may share a cluster.
 */
export class StateEntries {
  readonly prefix: string;
  readonly transactionalId: string;
  private readonly topic: string;

  constructor(topic: string, connection: string, pipeline: string) {
    const owner = [connection.toLowerCase(), pipeline];
    this.topic = topic;
    this.prefix = `${JSON.stringify(owner).slice(0, -1)},`;
    this.transactionalId = [topic, ...owner.map(encodeURIComponent)].join('/');
  }

  /** It says nothing, and is written to learn where the topic ends. */
  get barrier(): Entry {
    return this.entry(['barrier'], undefined);
  }

  record(record: PipelineRecord | undefined): Entry {
    return this.entry(['record'], record && { record });
  }

  horizon(streamId: string, horizon: Horizon | undefined): Entry {
    return this.entry(['horizon', streamId], horizon && { horizon });
  }

  parse(values: ReadonlyMap<string, string>): State {
    let record: PipelineRecord | undefined;
    const horizons = new Map<string, Horizon>();
    for (const [key, text] of values) {
      const value = parseObject(text);
      if (value?.version !== VERSION) {
        throw new Failure(
          'fatal',
          typeof value?.version === 'number'
            ? `Topic ${this.topic} has format version ${value.version}, and this Penstock reads version ${VERSION}. Upgrade Penstock.`
            : `Topic ${this.topic} has a message under key ${key} that Penstock did not write.`,
        );
      }
      const [, , kind, streamId] = JSON.parse(key) as string[];
      if (kind === 'record') record = value.record as PipelineRecord;
      if (kind === 'horizon') horizons.set(streamId, value.horizon as Horizon);
    }
    return { record, horizons };
  }

  private entry(rest: readonly string[], value: object | undefined): Entry {
    return [this.prefix + JSON.stringify(rest).slice(1), value && JSON.stringify({ version: VERSION, ...value })];
  }
}

export function postEntries(outbox: Outbox, topic: Topic, entries: readonly Entry[]): void {
  const post = outbox.open(topic);
  const timestamp = Date.now();
  for (const [key, value] of entries) {
    if (!post({ key: sliceOf(key), value: sliceOf(value), headers: NO_HEADERS, timestamp }, 0))
      throw new Failure('fatal', `The max.message.bytes of topic ${topic.name} is too low for a pipeline's position.`);
  }
}
