import { BIGINT, type ColumnType, DOUBLE, decimalType, structType } from '../../core/column-type.ts';
import { storedName } from '../../core/merge.ts';
import type { Kept } from './layout.ts';

const HUGEINT: ColumnType = { kind: 'integer', bits: 128, signed: true, sql: 'HUGEINT' };

/** How one state takes in a batch. */
export interface Step {
  /** An aggregate over the batch, and its type. */
  readonly partial: string;
  readonly type: ColumnType;
  /** The new state, from SQL for that aggregate. */
  merged(partial: string): string;
}

/** `value` and `time` are SQL for a record's operands. */
export function stepOf({ kind, states }: Kept, index: number, [value, time]: readonly string[]): Step {
  const { role, column } = states[index];
  const stored = storedName(column.name);
  const { type } = column;
  if (role === 'count')
    return { partial: `count(${value})`, type: BIGINT, merged: (partial) => `(coalesce(${stored}, 0) + ${partial})` };
  if (role === 'sum') {
    const wide = type.kind === 'decimal' ? decimalType(38, type.scale) : type.kind === 'float' ? DOUBLE : HUGEINT;
    const merged = (partial: string): string =>
      `CASE WHEN ${partial} IS NULL THEN ${stored} ELSE coalesce(${stored}, 0) + ${partial} END`;
    return { partial: `sum(${value})`, type: wide, merged };
  }
  const [extreme, better] = kind === 'min' || kind === 'first' ? ['min', 'least'] : ['max', 'greatest'];
  if (role === 'min' || role === 'max')
    return { partial: `${extreme}(${value})`, type, merged: (partial) => `${better}(${stored}, ${partial})` };
  // The value breaks a tie in time, so no order of arrival matters.
  const [valueState, timeState] = states.map((state) => state.column);
  const pair = (at: string, what: string): string =>
    `CASE WHEN ${at} IS NOT NULL THEN {'time': ${at}, 'value': ${what}} END`;
  return {
    partial: `${extreme}(${pair(time, value)})`,
    type: structType([
      { name: 'time', type: timeState.type },
      { name: 'value', type: valueState.type },
    ]),
    merged: (partial) =>
      `struct_extract(${better}(${pair(storedName(timeState.name), storedName(valueState.name))}, ${partial}), '${role}')`,
  };
}
