import { Verdict } from '../../../src/core/format.ts';
import { DELETES } from '../../../src/core/merge.ts';
import { ROW_NUMBER } from '../../../src/core/sql-engine.ts';
import { quoteName } from '../../../src/core/sql-text.ts';
import type { TableRows } from '../../../src/core/target.ts';
import { grouped } from '../rollup/grouped.ts';
import type { Relation } from './explode.ts';
import { faultName, type IntoPlan, valueName } from './plan.ts';
import { VERDICT } from './stage.ts';

export function rowsOf(block: IntoPlan, { sql, order, multiplies }: Relation): TableRows {
  const { table, where, extras = [], carried = [], merge, partials, onDuplicate } = block;
  const items = [
    ROW_NUMBER,
    ...block.columns.map(({ value, column }) => `${value.sql} AS ${quoteName(column.name)}`),
    ...extras.map(({ value, name }) => `${value.sql} AS ${name}`),
    ...carried.map(valueName),
    ...carried.filter((input) => ['convertDeclined', 'exploded', 'joined'].some((key) => key in input)).map(faultName),
  ];
  const loads = `${VERDICT} = ${Verdict.load}`;
  const filter = where ? `CASE WHEN ${loads} THEN ${where.value.sql} END` : loads;
  const sorting = order && !partials ? ` ORDER BY ${[ROW_NUMBER, ...order]}` : '';
  const columns = block.columns.map(({ column }) => column.name);
  const query = `SELECT ${items.join(', ')} FROM ${sql} WHERE ${filter}${sorting}`;
  if (!merge) return { table, columns, query, onDuplicate };
  if (partials) return grouped(table, query, partials, merge);
  const shown = {
    columns: merge.deletes ? [...columns, 'is_delete'] : columns,
    query: `SELECT ${[ROW_NUMBER, ...columns.map(quoteName), ...(merge.deletes ? [DELETES] : [])]} FROM (${query})`,
  };
  return { table, columns, query, merge, multiplies, shown };
}
