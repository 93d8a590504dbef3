import type { Connection } from './connection.ts';
import { ownIn } from './schema.ts';

/** DuckDB allows no views in `information_schema`, so ours are here. The two names are equally long. */
export const INFORMATION_SCHEMA = 'sys.pipeline_views';

/** Names that are rewritten to be read from `INFORMATION_SCHEMA`. */
export const INFORMATION_VIEWS = {
  pipelines: `
    SELECT database_name, pipeline_name, loading_mode, source_type, data_format, created_at, NULL::VARCHAR AS created_by,
      pipelines.table_names, id AS pipeline_id,
      json_object('name', name, 'source_type', source_type, 'data_format', data_format, 'tables', pipelines.table_names) AS config_json,
      CASE pipelines.status WHEN 'RUNNING' THEN 'Running' WHEN 'STOPPING' THEN 'Running' WHEN 'FAILED' THEN 'Error' ELSE 'Stopped' END AS state,
      files_failed AS skipped_batch_partitions
    FROM sys.main.pipelines JOIN sys.main.pipeline_status USING (database_name, pipeline_name) ORDER BY 1, 2`,

  pipeline_status: `
    SELECT database_name, pipeline_name, table_names, status, status_message, percent_complete, duration_seconds,
      files_processed, files_failed, files_remaining, files_total, records_processed, records_loaded, records_failed, records_filtered
    FROM sys.main.pipeline_status`,

  pipelines_files: `
    SELECT database_name, pipeline_name, source_type, filename AS file_name, file_size,
      CASE WHEN files.status IN ('LOADED', 'LOADED_WITH_ERRORS') THEN 'Loaded'
        WHEN files.status IN ('PENDING', 'LOADING', 'WAITING') THEN 'Unloaded' ELSE 'Skipped' END AS file_state
    FROM sys.main.pipeline_files AS files JOIN sys.main.pipelines USING (database_name, pipeline_name) ORDER BY 1, 2, 4`,

  pipelines_cursors: `
    SELECT database_name, pipeline_name, source_type, source_partition_id, earliest_offset, latest_offset, cursor_offset,
      cursor_offset AS successful_cursor_offset, NULL::DOUBLE AS updated_unix_timestamp, extra_fields
    FROM (
      SELECT database_name, pipeline_name, source_type, partition_id::VARCHAR AS source_partition_id, NULL::BIGINT AS earliest_offset,
        end_offset AS latest_offset, next_offset AS cursor_offset, json_object('topic', topic) AS extra_fields
      FROM sys.main.pipeline_partitions JOIN sys.main.pipelines USING (database_name, pipeline_name)
      UNION ALL SELECT database_name, pipeline_name, source_type, file_name, 0, 1, (file_state = 'Loaded')::BIGINT, NULL
      FROM ${INFORMATION_SCHEMA}.pipelines_files)`,

  // What keeps a table empty may be a record, a file, or a failure of the whole pipeline.
  pipelines_errors: `
    SELECT database_name, pipeline_name, epoch(created_at) AS error_unix_timestamp, error_type, NULL::BIGINT AS error_code,
      error_message, error_kind, NULL::VARCHAR AS std_error, raw AS load_data_line, record_number AS load_data_line_number,
      NULL::BIGINT AS batch_id, row_number() OVER () AS error_id, source_name AS batch_source_partition_id,
      NULL::BIGINT AS batch_earliest_offset, NULL::BIGINT AS batch_latest_offset,
      NULL::VARCHAR AS host, NULL::BIGINT AS port, NULL::BIGINT AS "partition"
    FROM (
      SELECT database_name, pipeline_name, created_at, IF(blocking, 'Error', 'Warning') AS error_type,
        concat('Column ' || column_name || ': ', error_message) AS error_message, 'Load' AS error_kind, raw, record_number, source_name
      FROM sys.main.pipeline_errors
      UNION ALL SELECT database_name, pipeline_name, NULL, 'Error', status_message, 'Extract', NULL, NULL, filename
      FROM sys.main.pipeline_files WHERE status IN ('CHANGED', 'FAILED', 'VANISHED')
      UNION ALL SELECT database_name, pipeline_name, NULL, 'Error', status_message, 'Extract', NULL, NULL, NULL
      FROM sys.main.pipeline_status WHERE (status = 'FAILED' OR starts_with(status_message, 'Retrying'))
        AND pipeline_id NOT IN (SELECT pipeline_id FROM sys.main.pipeline_errors WHERE blocking))`,
};

/** One database's part of `sys.pipeline_errors`, and any further columns. */
export const errorsIn = (own: string, further: readonly string[] = []): string => `
  SELECT pipelines.database_name, pipelines.name AS pipeline_name, source_name, record_number, column_name, error_message,
    decode(raw, 'replace') AS raw, rejects.raw AS raw_bytes, position, blocking, created_at, pipeline_id, connection AS connection_name,
    ${['replayed_at', ...further]}
  FROM ${own}.rejects JOIN ${own}.pipelines ON pipelines.id = rejects.pipeline_id ORDER BY rejects.rowid`;

const movesIn = (own: string): string => `
  SELECT pipelines.database_name, pipelines.name AS pipeline_name, event_type, source_name, old_position AS old_offset,
    new_position AS new_offset, created_at AS event_timestamp, NULL::VARCHAR AS event_message, pipeline_id, events.rowid AS sequence
  FROM ${own}.events JOIN ${own}.pipelines ON pipelines.id = events.pipeline_id`;

/** Makes the views that are queries, over the databases that exist now. */
export async function createSystemViews(connection: Connection, databases: readonly string[]): Promise<void> {
  const fromAll = (query: (own: string) => string): string =>
    databases.map((database) => `(${query(ownIn(database))})`).join(' UNION ALL ');
  const views = [
    ['sys.main.pipeline_errors', fromAll(errorsIn)],
    [
      'sys.main.pipeline_events',
      `SELECT * EXCLUDE (sequence) FROM ((${fromAll(movesIn)}) UNION ALL BY NAME FROM sys.main._lifecycle) ORDER BY event_timestamp, sequence`,
    ],
    ...Object.entries(INFORMATION_VIEWS).map(([name, query]) => [`${INFORMATION_SCHEMA}.${name}`, query]),
  ];
  await connection.run(
    `CREATE SCHEMA IF NOT EXISTS ${INFORMATION_SCHEMA}; ${views.map(([name, query]) => `CREATE OR REPLACE VIEW ${name} AS ${query}`).join(';')}`,
  );
}
