import type { ColumnType } from '../../../src/core/column-type.ts';
import type { Field } from '../../../src/core/field.ts';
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
);

/** Metadata that the format gives: not NULL in a file where it has found decimal commas. */
export const DECIMAL_COMMA = '#decimal_comma';
/** Metadata that tells each record from every other: its stream's id, and its position there. */
export const STREAM = '#stream';
export const POSITION = '#position';

/** The fault of a row on which DuckDB throws. Its reason takes a query of its own. */
export const THROWN = 'the expression fails on this record';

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
}

export interface Output {
  readonly value: Value;
  /** False where TRY refuses the expression, as it does one with a volatile function. */
  readonly canTry: boolean;
}

export interface IntoPlan {
  readonly table: Table;
  readonly columns: readonly (Output & { readonly column: TableColumn })[];
  readonly where?: Output;
  readonly onDuplicate?: TableRows['onDuplicate'];
}

export function inputsOf({ columns, where }: IntoPlan): Input[] {
  return [...new Set([...columns, ...(where ? [where] : [])].flatMap(({ value }) => value.inputs))];
}
