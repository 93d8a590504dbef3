import type { SystemTable } from '../../../connectors/duckdb/system-tables.ts';
import { loadedSize } from '../../core/files.ts';
import { splitPartitionName } from '../../core/message.ts';
import { type Checkpoint, NO_RECORDS } from '../../core/stream.ts';
import type { Pipelines } from '../pipelines.ts';
import { checkpointsOf, streamName } from '../progress.ts';
import { tableOf } from './table-of.ts';

const COUNTS = { records_loaded: 'count', records_failed: 'count', records_filtered: 'count' } as const;

const PARTITIONS = {
  topic: 'text',
  partition_id: 'count',
  next_offset: 'count',
  end_offset: 'count',
  lag: 'count',
  ...COUNTS,
} as const;

const FILES = {
  filename: 'text',
  status: 'text',
  status_message: 'text',
  file_size: 'count',
  bytes_loaded: 'count',
  modified_at: 'time',
  ...COUNTS,
} as const;

function countsOf({ horizon }: Checkpoint): Record<keyof typeof COUNTS, number> {
  const { loaded, rejected, filtered } = horizon ?? NO_RECORDS;
  return { records_loaded: loaded, records_failed: rejected, records_filtered: filtered };
}

function fileStatus({ horizon, note }: Checkpoint, isRunning: boolean): string {
  const status = note?.status ?? 'LOADED';
  if (status === 'LOADED' && horizon?.rejected) return 'LOADED_WITH_ERRORS';
  return status === 'LOADING' && !isRunning ? 'PENDING' : status;
}

/** The tables with a row for each partition or file. The checkpoints must be loaded when they are read. */
export function streamTables(pipelines: Pipelines): SystemTable[] {
  const { runs, ledgers } = pipelines;
  return [
    tableOf(pipelines, 'pipeline_partitions', PARTITIONS, (entry) =>
      Array.from(entry.hasPartitions ? checkpointsOf(ledgers, entry) : [], (checkpoint) => {
        const { topic, partition } = splitPartitionName(streamName(checkpoint));
        const next = checkpoint.horizon?.place.position;
        const end = checkpoint.note?.size;
        return {
          topic,
          partition_id: partition,
          next_offset: next,
          end_offset: end,
          lag: next === undefined || end === undefined ? null : Math.max(0, end - next),
          ...countsOf(checkpoint),
        };
      }).sort((left, right) =>
        left.topic === right.topic ? left.partition_id - right.partition_id : left.topic < right.topic ? -1 : 1,
      ),
    ),
    tableOf(pipelines, 'pipeline_files', FILES, (entry) => {
      const isRunning = runs.of(entry) !== undefined;
      return Array.from(entry.hasPartitions ? [] : checkpointsOf(ledgers, entry), (checkpoint) => ({
        filename: streamName(checkpoint),
        status: fileStatus(checkpoint, isRunning),
        status_message: checkpoint.note?.message,
        file_size: checkpoint.note?.size,
        bytes_loaded: loadedSize(checkpoint),
        modified_at: checkpoint.note?.modified,
        ...countsOf(checkpoint),
      })).sort((left, right) => (left.filename < right.filename ? -1 : 1));
    }),
  ];
}
