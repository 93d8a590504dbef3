import type { Rejection } from '../../../src/core/format.ts';
import { ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { quoteName, quoteText } from '../../../src/core/sql-text.ts';
import type { Layout, LayoutColumn } from '../table/layout.ts';
import type { DeltaType } from '../table/schema.ts';

const MISSING = 'the value is missing, and the column is NOT NULL';
const MEMBER_MISSING = 'a value inside it is missing, and is NOT NULL';
const TIMES = ['date', 'timestamp', 'timestamp_ntz'];

const faultIf = (condition: string, message: string): string => `CASE WHEN ${condition} THEN ${quoteText(message)} END`;

function firstFault(faults: readonly (string | undefined)[]): string | undefined {
  return faults.some(Boolean) ? `coalesce(${faults.filter(Boolean)})` : undefined;
}

/** SQL for why a row's value cannot be stored in a column, or undefined if every value can. */
export function faultOf(layout: Layout, each: LayoutColumn): string | undefined {
  const { name, type, nullable } = each.field;
  const value = quoteName(name);
  const isPartition = layout.partitions.includes(each);
  return firstFault([
    nullable ? undefined : faultIf(`${value} IS NULL`, MISSING),
    faultInside(value, type, 0),
    isPartition && type === 'string' && !each.paddedTo
      ? faultIf(`${value} = ''`, 'an empty string cannot be a partition value, since Delta reads it as NULL')
      : undefined,
    isPartition && TIMES.includes(type as string)
      ? faultIf(`year(${value}) NOT BETWEEN 1 AND 9999`, 'a partition value must be in the years 1 to 9999')
      : undefined,
  ]);
}

function faultInside(value: string, type: DeltaType, depth: number): string | undefined {
  if (typeof type === 'string')
    return TIMES.includes(type) ? faultIf(`isinf(${value})`, 'Delta has no infinite dates or times') : undefined;
  const member = (sql: string, memberType: DeltaType, nullable: boolean): string | undefined =>
    firstFault([
      nullable ? undefined : faultIf(`${sql} IS NULL`, MEMBER_MISSING),
      faultInside(sql, memberType, depth + 1),
    ]);
  const inList = (list: string, elementType: DeltaType, nullable: boolean): string | undefined => {
    const element = `"#element${depth}"`;
    const fault = member(element, elementType, nullable);
    return fault && `list_min(list_transform(${list}, lambda ${element}: ${fault}))`;
  };
  if (type.type === 'array') return inList(value, type.elementType, type.containsNull);
  if (type.type === 'map')
    return firstFault([
      inList(`map_keys(${value})`, type.keyType, true),
      inList(`map_values(${value})`, type.valueType, type.valueContainsNull),
    ]);
  const fault = firstFault(
    type.fields.map((field) =>
      member(`struct_extract(${value}, ${quoteText(field.name)})`, field.type, field.nullable),
    ),
  );
  return fault && `CASE WHEN ${value} IS NOT NULL THEN ${fault} END`;
}

/** Names the rows of a relation that the table cannot take. */
export async function findFaults(engine: SqlEngine, layout: Layout, relation: string): Promise<Map<number, Rejection>> {
  const fault = firstFault(
    layout.columns.map((each, index) => {
      const own = faultOf(layout, each);
      return own && `'${index}:' || ${own}`;
    }),
  );
  const refused = new Map<number, Rejection>();
  if (!fault) return refused;
  // A WHERE could be moved ahead of the relation's own, and meet rows that are rejected already.
  const found = await engine.query(
    `SELECT fault, list(${ROW_NUMBER}) FILTER (fault IS NOT NULL) FROM (SELECT ${ROW_NUMBER}, ${fault} AS fault FROM ${relation}) GROUP BY ALL`,
  );
  for (const [text, rows] of found as [string | null, number[]][]) {
    if (!text) continue;
    const [index, message] = text.split(':');
    const kind = message === MISSING || message === MEMBER_MISSING ? 'constraint' : 'value';
    const rejection: Rejection = { kind, column: layout.columns[Number(index)].field.name, message };
    for (const row of rows) refused.set(row, rejection);
  }
  return refused;
}
