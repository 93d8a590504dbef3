import type { ColumnType } from '../../../src/core/column-type.ts';
import type { Field } from '../../../src/core/field.ts';
import type { Merge } from '../../../src/core/merge.ts';
import type { Table, TableColumn, TableRows } from '../../../src/core/target.ts';
import type { Conversion } from '../convert/sql.ts';

/** A column of the staged batch. In SQL it is `"#<id>"`, and its fault is `"#<id>!"`. */
export type Input = { readonly id: number; readonly type: ColumnType } & (
  | {
      readonly field: Field;
      /** The strict conversion of what the field's fast reader declines. */
      readonly convertDeclined?: (text: string) => Conversion;
    }
  | { readonly metadata: string }
  /** The index of one of a typed file's selected columns. */
  | { readonly column: number }
  /** Each element of this list in turn, which gives a row for each. */
  | { readonly exploded: Value }
  /** A column of the row that a join has found. */
  | { readonly joined: Join; readonly name: string }
);

/** A search of a warehouse table for the rows whose columns equal some values. */
export interface Join {
  readonly id: number;
  readonly table: Table;
  readonly keys: readonly { readonly column: TableColumn; readonly value: Value }[];
  /** Several matches are a fault, and not several rows. */
  readonly isSingle: boolean;
}

/** Metadata that the format gives: not NULL in a file where it has found decimal commas. */
export const DECIMAL_COMMA = '#decimal_comma';
/** Metadata that tells each record from every other: its stream's id, and its position there. */
export const STREAM = '#stream';
export const POSITION = '#position';
/** Metadata that is not NULL for a message with no value. */
export const TOMBSTONE = '#tombstone';

/** The fault of a row on which DuckDB throws. Its reason takes a query of its own. */
export const THROWN = 'the expression fails on this record';

export const MISSING = 'the value is missing, and the column is NOT NULL';

export const valueName = ({ id }: Input): string => `"#${id}"`;
export const faultName = ({ id }: Input): string => `"#${id}!"`;

/** Whether the batch at hand has a value of this input that its fast reader declined. */
export type HasDeclined = (input: Input) => boolean;

/** A lowered expression. */
export interface Value {
  readonly sql: string;
  readonly type: ColumnType;
  readonly inputs: readonly Input[];
  /** SQL for why a row has no such value, or undefined if every row of the batch has one. */
  fault(hasDeclined: HasDeclined): string | undefined;
  /** It has a function or operator that DuckDB may throw from. */
  readonly mayThrow: boolean;
  /** The user has not chosen its type: a field's text, a list of that, or a decimal computed from one. */
  readonly isUntyped?: boolean;
  /** In a batch whose records all have some field, which `flag` tells, it has this value's results and faults. */
  readonly ifPresent?: { readonly flag: Input; readonly value: Value };
}

export interface Output {
  readonly value: Value;
  /** False where TRY refuses the expression, as it does one with a volatile function. */
  readonly canTry: boolean;
}

/** A column of a block's query that its table does not have. */
export interface Extra extends Output {
  /** In SQL. */
  readonly name: string;
  /** The column that its faults are put down to, or else the clause. */
  readonly blamed: { readonly column: string } | { readonly clause: string };
}

export interface IntoPlan {
  readonly table: Table;
  readonly columns: readonly (Output & { readonly column: TableColumn })[];
  readonly where?: Output;
  readonly onDuplicate?: TableRows['onDuplicate'];
  readonly extras?: readonly Extra[];
  /** Inputs that the query passes on as they are, with their faults, for the merge's assignments. */
  readonly carried?: readonly Input[];
  /** Those of LEFT JOIN, which give rows whether or not a column of theirs is used. */
  readonly joins?: readonly Join[];
  readonly merge?: Merge;
  /** A rollup's aggregates of the extras, as items of a SELECT. `columns` are then its groups. */
  readonly partials?: readonly string[];
}

export function inputsOf({ columns, where, extras = [], carried = [], joins = [] }: IntoPlan): Input[] {
  const outputs = [...joins.flatMap(({ keys }) => keys), ...columns, ...(where ? [where] : []), ...extras];
  return [...new Set([...outputs.flatMap(({ value }) => value.inputs), ...carried])];
}

/** Each comes after those that its keys use. */
export function joinsOf(block: IntoPlan): Join[] {
  const used = inputsOf(block).flatMap((input) => ('joined' in input ? [input.joined] : []));
  return [...new Set([...(block.joins ?? []), ...used])].sort((left, right) => left.id - right.id);
}
