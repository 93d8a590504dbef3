import type { ColumnType } from '../../core/column-type.ts';
import type { Location } from '../../core/errors.ts';
import type { Expression, IntoBlock } from '../../core/expression.ts';
import type { Table, Target } from '../../core/target.ts';

/** A value that is read from each record, and is stored nowhere. */
export interface Reading {
  readonly name: string;
  readonly type: ColumnType;
  readonly expression: Expression;
}

/** A table that does not exist, and the block that would load these values into it. */
export function intoNowhere(readings: readonly Reading[], at: Location): { table: Table; block: IntoBlock } {
  const columns = readings.map(({ name, type }) => ({
    name,
    type,
    nullable: true,
    hasDefault: false,
    generated: false,
  }));
  const table = { database: 'temp', schema: 'main', name: 'stage', columns };
  const block = { table: [table.name], at, columns: readings.map(({ name }) => ({ name, at })), items: readings };
  return { table, block };
}

/** As much of a target as planning needs. */
export function targetOf(table: Table): Target {
  return { describeTable: async () => table } as Partial<Target> as Target;
}
