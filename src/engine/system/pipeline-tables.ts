import type { SystemTable } from '../../../connectors/duckdb/system-tables.ts';
import { recordCount } from '../../core/stream.ts';
import { isContinuous } from '../../plan/plan.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import type { Pipelines } from '../pipelines.ts';
import { progressOf } from '../progress.ts';
import { tableOf } from './table-of.ts';

const PIPELINES = {
  status: 'text',
  loading_mode: 'text',
  source_type: 'text',
  data_format: 'text',
  created_at: 'time',
  table_names: 'texts',
  id: 'text',
  name: 'text',
  altered_at: 'time',
} as const;

const STATUS = {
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
  files_total: 'count',
} as const;

const LIFECYCLE = { event_type: 'text', event_timestamp: 'time', event_message: 'text', sequence: 'count' } as const;

/** The tables that show each pipeline as a whole. The checkpoints must be loaded when they are read. */
export function pipelineTables(pipelines: Pipelines): SystemTable[] {
  const { runs, planner, ledgers } = pipelines;
  const statusOf = (entry: CatalogEntry): string => (runs.of(entry)?.run.isStopping ? 'STOPPING' : entry.status);
  return [
    tableOf(pipelines, 'pipelines', PIPELINES, (entry) => {
      const { spec } = planner.statementOf(entry);
      return [
        {
          status: statusOf(entry),
          loading_mode: isContinuous(spec) ? 'CONTINUOUS' : 'BATCH',
          source_type: spec.source.name.toUpperCase(),
          data_format: spec.format.name.toUpperCase(),
          created_at: entry.createdAt,
          table_names: entry.tables,
          id: entry.id,
          name: entry.name,
          altered_at: entry.alteredAt,
        },
      ];
    }),
    tableOf(pipelines, 'pipeline_status', STATUS, (entry) => {
      const running = runs.of(entry);
      const progress = progressOf(ledgers, entry);
      const { filesDone, filesFailed, filesTotal, bytesDone, bytesTotal } = progress;
      return [
        {
          table_names: entry.tables,
          status: statusOf(entry),
          status_message: running?.run.outage ? `Retrying: ${running.run.outage}` : entry.message,
          percent_complete: bytesTotal > 0 ? bytesDone / bytesTotal : Number(entry.status === 'COMPLETED'),
          duration_seconds: (entry.durationMs + (running ? Date.now() - running.startedAt : 0)) / 1000,
          files_processed: filesDone,
          files_failed: filesFailed,
          files_remaining: filesTotal - filesDone - filesFailed,
          records_processed: recordCount(progress),
          records_loaded: progress.loaded,
          records_failed: progress.rejected,
          records_filtered: progress.filtered,
          files_total: filesTotal,
        },
      ];
    }),
    tableOf(pipelines, 'pipeline_metrics', { name: 'text', value: 'count' }, ({ id }) =>
      Array.from(runs.metrics.get(id) ?? [], ([name, value]) => ({ name, value })),
    ),
    // `pipeline_events` has these, and the moves that the target records.
    tableOf(pipelines, '_lifecycle', LIFECYCLE, ({ createdAt, events = [] }) =>
      [{ type: 'CREATED', at: createdAt, message: undefined }, ...events].map(({ type, at, message }, sequence) => ({
        event_type: type,
        event_timestamp: at,
        event_message: message,
        sequence,
      })),
    ),
  ];
}
