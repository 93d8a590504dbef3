import type { Location } from '../../core/errors.ts';
import type { Expression, Named } from '../../core/expression.ts';
import type { Path } from '../../core/field.ts';
import type { JsonObject } from '../../core/json.ts';
import type { PipelineReference, WarehouseStatement } from '../statement.ts';

/** Options as they were written, under their names in lower case. */
export type Settings = JsonObject;

export type ObjectType = 'connection' | 'stage' | 'file format';

/** Files, as a statement names them. */
export interface Origin {
  readonly at: Location;
  readonly root: { readonly stage: string } | { readonly url: string };
  /** What the files' names start with, below the root. */
  readonly path: string;
  /** CONNECTION, FILE_FORMAT, PATTERN and FILES. */
  readonly settings: Settings;
}

/** Files, with all that their stage, connection and format stand for. */
export interface Located {
  readonly at: Location;
  /** It ends in a slash. */
  readonly url: string;
  readonly path: string;
  readonly connection: Settings;
  readonly format: Settings;
  readonly pattern?: string;
  readonly files?: readonly string[];
}

/** The SELECT of a COPY. Its selectors and names are still Databend's, whose meaning depends on the format. */
export interface Selection {
  readonly items: readonly (Expression | '*')[];
  readonly where?: Expression;
  /** Its text before and after the stage. */
  readonly written: readonly [string, string];
}

export interface Copy {
  readonly table: readonly string[];
  readonly tableAt: Location;
  readonly columns?: readonly Named[];
  readonly origin: Origin;
  readonly selection?: Selection;
  readonly settings: Settings;
}

/** A range of a statement's text, and what takes its place. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** What a query wants of a stage. */
export interface Wants {
  /** Each `$1` or `$1:a`, by the name that the query is given for it. */
  readonly fields: Map<string, Path>;
  /** Every word that could name a column, in lower case. */
  readonly names: ReadonlySet<string>;
  readonly hasStar: boolean;
  /** It may use columns that it does not name. */
  readonly all: boolean;
  /** No row after this many can change its result. */
  readonly limit?: number;
}

/** A place in a query where files are read as a table. */
export interface Relation extends Omit<Edit, 'text'> {
  readonly reads: 'rows' | 'list_stage' | 'infer_schema';
  readonly origin: Origin;
  readonly alias?: string;
  readonly wants: Wants;
}

/** A `*`, and the relations that it covers. Columns are left out of it at `offset`. */
export interface Star {
  readonly offset: number;
  /** `offset` is inside the list of its own EXCLUDE. */
  readonly excludes: boolean;
  readonly relations: readonly Relation[];
}

export interface StageQuery {
  readonly relations: readonly Relation[];
  readonly stars: readonly Star[];
  readonly edits: readonly Edit[];
}

export interface Creating {
  readonly name: Named;
  readonly orReplace: boolean;
  readonly ifNotExists: boolean;
}

export type StageStatement = { readonly kind: 'stage' } & (
  | ({ readonly action: 'create'; readonly type: ObjectType; readonly settings: Settings } & Creating)
  | { readonly action: 'drop'; readonly type: ObjectType; readonly name: Named; readonly ifExists: boolean }
  | { readonly action: 'show'; readonly type: ObjectType; readonly name?: Named }
  | { readonly action: 'list'; readonly origin: Origin }
  | { readonly action: 'copy'; readonly copy: Copy }
  | ({
      readonly action: 'create-pipe';
      readonly name: PipelineReference;
      readonly copy: Copy;
      readonly starts: boolean;
    } & Creating)
  | { readonly action: 'truncate'; readonly table: readonly string[]; readonly inner: WarehouseStatement }
  | ({ readonly action: 'query' } & StageQuery)
);

export type StageStatementOf<Action extends StageStatement['action']> = StageStatement & { readonly action: Action };
