import { firstFault } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import type { Assignment } from '../../core/merge.ts';
import { throwsOn } from '../../core/sql-text.ts';
import type { TableColumn } from '../../core/target.ts';
import type { Lowering } from '../lower/lowering.ts';
import { constant, required } from '../lower/value.ts';

const THROWN = 'the new value overflows, or cannot be computed from the stored one';

/** A column of the rows that assignments are computed over. A number that is carried as text is read as a field is. */
export function variable(sql: string, { type }: Pick<TableColumn, 'type'>): Value {
  return { ...constant(sql, type), isUntyped: type.kind === 'text' && type.isNumeral };
}

/** A value of a column's type, in SQL that does not throw unless it has a volatile function. */
export async function assignmentOf(lowering: Lowering, column: TableColumn, given: Value): Promise<Assignment> {
  const value = column.nullable ? given : required(given);
  const known = value.fault(() => true);
  const sql = `CAST(${value.sql} AS ${column.type.sql})`;
  if (!value.mayThrow || !(await lowering.canTry(value))) return { column: column.name, sql, fault: known };
  const thrown = `CASE WHEN ${throwsOn(sql)} THEN '${THROWN}' END`;
  return { column: column.name, sql: `TRY(${sql})`, fault: firstFault([known && `TRY(${known})`, thrown]) };
}
