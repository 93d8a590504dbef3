import type { ErrorPolicy, Format } from '../core/format.ts';
import type { JsonObject } from '../core/json.ts';
import type { FileColumn } from '../core/removal.ts';
import type { Source } from '../core/source.ts';
import type { Table, Target } from '../core/target.ts';
import type { Transform } from '../core/transform.ts';
import type { NameColumn } from './file-columns.ts';
import type { Rollup } from './rollup/layout.ts';

/** A pipeline, bound and ready to run. */
export interface Graph {
  /** For a stored pipeline, as a statement would name it. */
  readonly name: string;
  readonly continuous: boolean;
  readonly errors?: ErrorPolicy;
  readonly source: Source;
  readonly sourceName: string;
  /** Its streams are partitions of messages, and not files. */
  readonly hasPartitions: boolean;
  /** The keys that its expressions ask `METADATA()` for. */
  readonly metadataKeys: readonly string[];
  readonly format: Format;
  readonly formatOptions: JsonObject;
  readonly transform: Transform;
  /** Set if it has a block with GROUP BY. */
  readonly rollup?: Rollup;
  /** It has `SELECT *`, and does not keep the fields that no column takes. */
  readonly reportsUntaken?: boolean;
  /** Its one table gets a column for each such field. */
  readonly addsColumns?: boolean;
  readonly target: Target;
  readonly tables: readonly Table[];
  /** The columns that each INTO block loads. */
  readonly columns: readonly (readonly string[])[];
  /** The one of each block that holds the file's name. */
  readonly nameColumns?: readonly (NameColumn | undefined)[];
  /** Set by ON FILE CHANGE REPLACE. */
  readonly replacesBy?: readonly FileColumn[];
  /** The columns that their tables have lost, each after its table's name. */
  readonly droppedColumns: readonly string[];
}

/** The part of a graph that its INTO blocks decide. */
export type Loading = Pick<
  Graph,
  | 'transform'
  | 'rollup'
  | 'reportsUntaken'
  | 'addsColumns'
  | 'metadataKeys'
  | 'tables'
  | 'columns'
  | 'nameColumns'
  | 'droppedColumns'
>;
