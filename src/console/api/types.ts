import type { FromSchema } from 'json-schema-to-ts';
import type * as schemas from '../../server/http/schemas.ts';

export type Server = FromSchema<typeof schemas.SERVER>;
export type Pipeline = FromSchema<typeof schemas.PIPELINE>;
export type InspectedPipeline = Pipeline & { definition: string | null };
export type Graph = FromSchema<typeof schemas.GRAPH>;
export type Stage = Graph['stages'][number];
export type Sample = FromSchema<typeof schemas.HISTORY>['samples'][number];
export type Total = FromSchema<typeof schemas.TOTALS>['samples'][number];
export type Results = FromSchema<typeof schemas.RESULTS>;
export type Failure = FromSchema<(typeof schemas.FAILURES)['4xx']>['error'];
export type Page<Item> = Omit<FromSchema<typeof schemas.PAGE>, 'items'> & { items: Item[] };

// The schemas leave a page's items open. These are the columns of the system tables that the console shows.

export interface StreamCounts {
  records_loaded: number;
  records_failed: number;
  records_filtered: number;
}

export interface FileRow extends StreamCounts {
  filename: string;
  status: string;
  status_message: string | null;
  file_size: number | null;
  bytes_loaded: number | null;
  modified_at: string | null;
}

export interface PartitionRow extends StreamCounts {
  topic: string;
  partition_id: number;
  next_offset: number | null;
  end_offset: number | null;
  lag: number | null;
}

export interface RejectRow {
  source_name: string;
  record_number: number;
  position: number;
  column_name: string | null;
  error_message: string;
  raw: string;
  blocking: boolean;
  created_at: string;
}
