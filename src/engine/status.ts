import type { SystemTable } from '../../connectors/duckdb/system-tables.ts';
import { splitPartitionName } from '../core/message.ts';
import { addCounts, type Checkpoint, NO_RECORDS, recordCount } from '../core/stream.ts';
import { isContinuous } from '../plan/plan.ts';
import type { CatalogEntry } from '../state/catalog.ts';
import type { Pipelines } from './pipelines.ts';
import type { Progress } from './protocol.ts';

const TROUBLED = ['CHANGED', 'FAILED', 'VANISHED'];

function checkpointsOf(pipelines: Pipelines, { id }: CatalogEntry): Iterable<Checkpoint> {
  return pipelines.loadedCheckpoints(id)?.checkpoints.values() ?? [];
}

export function progressOf(pipelines: Pipelines, entry: CatalogEntry): Progress & { readonly filesFailed: number } {
  let counts = NO_RECORDS;
  const totals = { filesDone: 0, filesFailed: 0, filesTotal: 0, bytesDone: 0, bytesTotal: 0 };
  for (const { horizon, note } of checkpointsOf(pipelines, entry)) {
    const status = note?.status ?? 'LOADED';
    const position = horizon?.place.position ?? 0;
    const isOver = status === 'LOADED' || TROUBLED.includes(status);
    if (horizon) counts = addCounts(counts, horizon);
    totals.filesTotal++;
    if (isOver) totals[status === 'LOADED' ? 'filesDone' : 'filesFailed']++;
    totals.bytesDone += position;
    totals.bytesTotal += isOver ? position : Math.max(position, note?.size ?? 0);
  }
  const progress = { pipeline: entry.name, ...counts, ...totals };
  if (!entry.hasPartitions) return progress;
  const partitions = { count: totals.filesTotal, lag: totals.bytesTotal - totals.bytesDone };
  return { ...progress, filesDone: 0, filesTotal: 0, partitions };
}

const names = (entry: CatalogEntry) => ({ database_name: entry.database, pipeline_name: entry.name });

function partitionsTable(pipelines: Pipelines): SystemTable {
  const rowsOf = (entry: CatalogEntry) =>
    Array.from(checkpointsOf(pipelines, entry), ({ horizon, note }) => {
      const { loaded, rejected, filtered } = horizon ?? NO_RECORDS;
      const { topic, partition } = splitPartitionName(note?.name ?? horizon?.name ?? '');
      const next = horizon?.place.position;
      const end = note?.size;
      return {
        ...names(entry),
        topic,
        partition_id: partition,
        next_offset: next,
        end_offset: end,
        lag: next === undefined || end === undefined ? null : Math.max(0, end - next),
        records_loaded: loaded,
        records_failed: rejected,
        records_filtered: filtered,
      };
    }).sort((left, right) =>
      left.topic === right.topic ? left.partition_id - right.partition_id : left.topic < right.topic ? -1 : 1,
    );
  return {
    name: 'pipeline_partitions',
    columns: {
      database_name: 'text',
      pipeline_name: 'text',
      topic: 'text',
      partition_id: 'count',
      next_offset: 'count',
      end_offset: 'count',
      lag: 'count',
      records_loaded: 'count',
      records_failed: 'count',
      records_filtered: 'count',
    },
    rows: () => pipelines.all().flatMap((entry) => (entry.hasPartitions ? rowsOf(entry) : [])),
  };
}

/** The tables in `sys` that show the engine's own state. The checkpoints must be loaded when they are read. */
export function statusTables(pipelines: Pipelines): SystemTable[] {
  const statusOf = (entry: CatalogEntry) => {
    const running = pipelines.running.get(entry.name.toLowerCase());
    return {
      status: running?.run.isStopping ? 'STOPPING' : entry.status,
      status_message: running?.run.outage ? `Retrying: ${running.run.outage}` : entry.message,
      duration_seconds: (entry.durationMs + (running ? Date.now() - running.startedAt : 0)) / 1000,
    };
  };
  return [
    {
      name: 'pipelines',
      columns: {
        database_name: 'text',
        pipeline_name: 'text',
        status: 'text',
        loading_mode: 'text',
        source_type: 'text',
        data_format: 'text',
        created_at: 'time',
        table_names: 'texts',
      },
      rows: () =>
        pipelines.all().map((entry) => {
          const { spec } = pipelines.definitionOf(entry);
          return {
            ...names(entry),
            ...statusOf(entry),
            loading_mode: isContinuous(spec) ? 'CONTINUOUS' : 'BATCH',
            source_type: spec.source.name.toUpperCase(),
            data_format: spec.format.name.toUpperCase(),
            created_at: entry.createdAt,
            table_names: entry.tables,
          };
        }),
    },
    {
      name: 'pipeline_status',
      columns: {
        database_name: 'text',
        pipeline_name: 'text',
        table_names: 'texts',
        status: 'text',
        status_message: 'text',
        percent_complete: 'number',
        duration_seconds: 'number',
        files_processed: 'count',
        files_failed: 'count',
        files_remaining: 'count',
        records_processed: 'count',
        records_loaded: 'count',
        records_failed: 'count',
        records_filtered: 'count',
      },
      rows: () =>
        pipelines.all().map((entry) => {
          const progress = progressOf(pipelines, entry);
          const { filesDone, filesFailed, filesTotal, bytesDone, bytesTotal } = progress;
          return {
            ...names(entry),
            ...statusOf(entry),
            table_names: entry.tables,
            percent_complete: bytesTotal > 0 ? bytesDone / bytesTotal : Number(entry.status === 'COMPLETED'),
            files_processed: filesDone,
            files_failed: filesFailed,
            files_remaining: filesTotal - filesDone - filesFailed,
            records_processed: recordCount(progress),
            records_loaded: progress.loaded,
            records_failed: progress.rejected,
            records_filtered: progress.filtered,
          };
        }),
    },
    {
      name: 'pipeline_metrics',
      columns: { database_name: 'text', pipeline_name: 'text', name: 'text', value: 'count' },
      rows: () =>
        pipelines.all().flatMap((entry) =>
          Array.from(pipelines.metrics.get(entry.name.toLowerCase()) ?? [], ([name, value]) => ({
            ...names(entry),
            name,
            value,
          })),
        ),
    },
    partitionsTable(pipelines),
    {
      name: 'pipeline_files',
      columns: {
        database_name: 'text',
        pipeline_name: 'text',
        filename: 'text',
        status: 'text',
        status_message: 'text',
        file_size: 'count',
        bytes_loaded: 'count',
        modified_at: 'time',
        records_loaded: 'count',
        records_failed: 'count',
        records_filtered: 'count',
      },
      rows: () =>
        pipelines.all().flatMap((entry) => {
          if (entry.hasPartitions) return [];
          const isRunning = pipelines.running.has(entry.name.toLowerCase());
          return Array.from(checkpointsOf(pipelines, entry), ({ horizon, note }) => {
            const { loaded, rejected, filtered } = horizon ?? NO_RECORDS;
            const status = note?.status ?? 'LOADED';
            return {
              ...names(entry),
              filename: note?.name ?? horizon?.name ?? '',
              status:
                status === 'LOADED' && rejected > 0
                  ? 'LOADED_WITH_ERRORS'
                  : status === 'LOADING' && !isRunning
                    ? 'PENDING'
                    : status,
              status_message: note?.message,
              file_size: note?.size,
              bytes_loaded: horizon?.place.position ?? 0,
              modified_at: note?.modified,
              records_loaded: loaded,
              records_failed: rejected,
              records_filtered: filtered,
            };
          }).sort((left, right) => (left.filename < right.filename ? -1 : 1));
        }),
    },
  ];
}
