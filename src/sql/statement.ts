import type { Location } from '../core/errors.ts';
import type { IntoBlock, Named } from '../core/expression.ts';
import type { ErrorPolicy } from '../core/format.ts';
import type { Json } from '../core/json.ts';
import type { Seek } from '../core/message.ts';
import type { FileErrors } from '../core/source.ts';
import type { TextLengths } from '../core/text-lengths.ts';
import type { StageStatement } from './databend/statement.ts';

export interface Option extends Named {
  readonly value: Json;
}

/** A source or a format, with its options under their names in lower case. */
export interface Component extends Named {
  readonly options: readonly Option[];
}

export type PipelineMode = 'batch' | 'continuous';

/** What every dialect's definition of a pipeline becomes. */
export interface PipelineSpec {
  readonly mode?: PipelineMode;
  /** Its BAD_DATA_TARGET. */
  readonly badData?: Component;
  readonly source: Component;
  readonly format: Component;
  readonly into: readonly IntoBlock[];
  readonly errors?: ErrorPolicy;
}

/** The CREATE statement of a table, view, index and the like. */
export interface Creation {
  readonly type: string;
  readonly name: readonly string[];
  /** For each part of the name. */
  readonly isQuoted: readonly boolean[];
  readonly orReplace: boolean;
  readonly ifNotExists: boolean;
  /** Equal for definitions that differ only in spacing, comments and the case of bare words. */
  readonly definition: string;
  /** The statement, made to do nothing if the object exists. */
  readonly ifAbsent: string;
  /** All that follows its name, as it was written. */
  readonly body: string;
  /** A table's parenthesised columns and constraints. */
  readonly columns?: string;
}

export interface ColumnLength {
  readonly column: string;
  readonly lengths?: TextLengths;
  /** It is ADD COLUMN's. If the column was there, the lengths are those of a new member of it. */
  readonly isAdded?: boolean;
}

/** SQL for the warehouse, with what the engine must know about it. */
export interface WarehouseStatement {
  readonly kind: 'warehouse';
  readonly effect: 'query' | 'write' | 'begin' | 'commit' | 'rollback' | 'other';
  readonly creation?: Creation;
  /** Why the warehouse cannot take it. It may yet be for a connection. */
  readonly refusal?: Error;
  /** The lengths that it declares for a table's columns, which DuckDB itself forgets. */
  readonly lengths?: { readonly table: readonly string[]; readonly columns: readonly ColumnLength[] };
  readonly comment?: { readonly table: readonly string[]; readonly column?: string; readonly text: string };
  /** A file that it writes or attaches, and where in `text` that is. */
  readonly file?: { readonly path: string; readonly start: number; readonly end: number };
}

export interface PipelineReference extends Named {
  /** Unless stated, the session's current one. */
  readonly database?: string;
}

export interface StartClauses {
  readonly errorLimit?: number;
  readonly fileErrors?: FileErrors;
  /** The statement loads what the source holds now, and waits for that. */
  readonly foreground?: boolean;
}

/** One end of a backfill's range. `value` is as the user wrote it, but EARLIEST and LATEST are in lower case. */
export interface RangeEnd {
  readonly kind: 'edge' | 'offset' | 'file' | Seek['kind'];
  readonly value: string;
  readonly at: Location;
}

/** A table that a backfill loads, and the pipeline's own table that it stands for. */
export interface BackfillTable {
  readonly table: readonly string[];
  readonly own?: readonly string[];
  readonly at: Location;
}

export interface Backfill {
  readonly pipeline: PipelineReference;
  readonly from: RangeEnd;
  readonly to: RangeEnd;
  readonly into: readonly BackfillTable[];
}

export type PipelineStatement =
  | {
      readonly kind: 'create-pipeline';
      readonly pipeline: PipelineReference;
      readonly orReplace: boolean;
      readonly ifNotExists: boolean;
      readonly spec: PipelineSpec;
      /** A stored backfill has this, and `spec` is then cut down to it. */
      readonly backfill?: Backfill & { readonly text: string };
    }
  /** Without `spec`, it previews a stored pipeline. */
  | {
      readonly kind: 'preview-pipeline';
      readonly pipeline: PipelineReference;
      readonly spec?: PipelineSpec;
      readonly limit?: number;
    }
  /** A clause that `spec` lacks is the stored one. */
  | {
      readonly kind: 'diff-pipeline';
      readonly pipeline: PipelineReference;
      readonly spec: Partial<Pick<PipelineSpec, 'source' | 'format' | 'into'>>;
      readonly limit?: number;
    }
  | { readonly kind: 'test-pipeline'; readonly pipeline: PipelineReference; readonly limit?: number }
  | ({ readonly kind: 'start-pipeline'; readonly pipeline: PipelineReference } & StartClauses)
  | { readonly kind: 'start-pipelines'; readonly onlyFailed: boolean }
  | { readonly kind: 'stop-pipelines' }
  | { readonly kind: 'clear-errors' }
  | { readonly kind: 'rename-pipeline'; readonly pipeline: PipelineReference; readonly to: PipelineReference }
  | { readonly kind: 'drop-file' | 'retract-file'; readonly pipeline: PipelineReference; readonly file: Named }
  | { readonly kind: 'export-pipeline'; readonly pipeline: PipelineReference }
  | {
      readonly kind: 'replay-errors';
      readonly pipeline: PipelineReference;
      /** Where the condition starts in the statement's text. It is the warehouse's SQL. */
      readonly conditionAt?: number;
    }
  | ({ readonly kind: 'replay-range'; readonly force: boolean } & Backfill & StartClauses)
  /** Without `seconds`, for ever. */
  | { readonly kind: 'set-error-retention'; readonly pipeline: PipelineReference; readonly seconds?: number }
  | { readonly kind: 'audit-pipeline'; readonly pipeline: PipelineReference }
  | { readonly kind: 'explain-pipeline'; readonly pipeline: PipelineReference; readonly file?: Named }
  | { readonly kind: 'create-database'; readonly database: Named; readonly ifNotExists: boolean }
  | { readonly kind: 'drop-database'; readonly database: Named; readonly ifExists: boolean }
  | { readonly kind: 'set-offsets'; readonly pipeline: PipelineReference; readonly seek: Seek }
  | { readonly kind: 'stop-pipeline'; readonly pipeline: PipelineReference }
  | { readonly kind: 'drop-pipeline'; readonly pipelines: readonly PipelineReference[]; readonly ifExists: boolean }
  | { readonly kind: 'show'; readonly view: 'pipelines' | 'pipeline_status' };

export type UnplacedStatement = PipelineStatement | StageStatement | WarehouseStatement;

export type Statement = UnplacedStatement & {
  readonly text: string;
  readonly at: Location;
};

export type StatementOfKind<Kind extends Statement['kind']> = Statement & { readonly kind: Kind };

/** Whether two parts of a spec mean the same, wherever they were written. */
export function isSameSyntax(left: unknown, right: unknown): boolean {
  const canonical = (value: unknown): string =>
    JSON.stringify(value, (key, item: unknown) => (key === 'at' ? undefined : item));
  return canonical(left) === canonical(right);
}
