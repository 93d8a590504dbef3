import type { SystemTable } from '../../../connectors/duckdb/system-tables.ts';
import type { Pipelines } from '../pipelines.ts';
import { tableOf } from '../system/table-of.ts';
import type { ErrorRetention } from './error-retention.ts';

const COLUMNS = { retention_seconds: 'count', swept_at: 'time', error_message: 'text' } as const;

export function retentionTable(pipelines: Pipelines, { policies }: ErrorRetention): SystemTable {
  return tableOf(pipelines, 'pipeline_error_retention', COLUMNS, ({ id }) => {
    const policy = policies.get(id);
    return policy ? [{ retention_seconds: policy.seconds, swept_at: policy.sweptAt, error_message: policy.fault }] : [];
  });
}
