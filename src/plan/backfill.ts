import type { Json, JsonObject } from '../core/json.ts';
import { splitPartitionName } from '../core/message.ts';
import { type Backfill, isSameSyntax, type PipelineSpec, type RangeEnd } from '../sql/statement.ts';
import { isContinuous } from './plan.ts';

/** The options that say where a source starts and ends, or that act beyond reading it once. */
const LEFT_OUT = /^(start_|end_|topic$|topic_pattern$|auto_offset_reset$|write_offsets$|on_file_change$)/;

/**
 * The batch that loads a range of a pipeline's source into other tables. The backfill is in its stored form:
 * each table has its `own` as the block spells it, times are in ISO 8601, and Kafka's ends give an offset for each partition.
 */
export function backfillSpec(spec: PipelineSpec, { from, to, into }: Backfill): PipelineSpec {
  const { source, format, errors } = spec;
  const range = from.kind === 'offsets' ? offsetOptions(from, to) : fileOptions(spec, from, to);
  const options = [
    ...source.options.filter(({ name }) => !LEFT_OUT.test(name)),
    ...Object.entries(range).map(([name, value]) => ({ name, value: value as Json, at: source.at })),
  ];
  return {
    mode: 'batch',
    source: { ...source, options },
    format,
    into: spec.into.flatMap((block) =>
      into.filter(({ own }) => isSameSyntax(own, block.table)).map(({ table }) => ({ ...block, table })),
    ),
    errors: errors ?? (isContinuous(spec) ? { limit: -1, skipped: [] } : undefined),
  };
}

function offsetOptions(from: RangeEnd, to: RangeEnd): JsonObject {
  const ends = JSON.parse(to.value) as Record<string, number>;
  const topics = [...new Set(Object.keys(ends).map((name) => splitPartitionName(name).topic))];
  // Their other partitions, also those that are added later, end before they start.
  const others = Object.fromEntries(topics.map((topic) => [topic, 0]));
  return {
    topic: topics,
    start_offsets: from.value,
    end_offsets: JSON.stringify({ ...others, ...ends }),
    write_offsets: false,
  };
}

function fileOptions({ source }: PipelineSpec, from: RangeEnd, to: RangeEnd): JsonObject {
  const clock = source.options.some(({ name }) => name === 'path_timestamp_format') ? 'path' : 'modified';
  // A source's last time is in its range, and a backfill's is not. Files' times are whole milliseconds.
  const before = (time: string): string => new Date(Date.parse(time) - 1).toISOString();
  return {
    ...(from.kind === 'file' && { start_filename: from.value }),
    ...(to.kind === 'file' && { end_filename: to.value }),
    ...(from.kind === 'timestamp' && { [`start_${clock}_timestamp`]: from.value }),
    ...(to.kind === 'timestamp' && { [`end_${clock}_timestamp`]: before(to.value) }),
  };
}
