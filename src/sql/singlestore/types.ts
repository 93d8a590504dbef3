import { type Location, StatementError } from '../../core/errors.ts';
import type { Expression } from '../../core/expression.ts';
import { form } from '../build.ts';

/** The types of casts whose meaning is the same here, and their names here. */
const TYPES: readonly (readonly [RegExp, string])[] = [
  [/^SIGNED( INT(EGER)?)?$/, 'BIGINT'],
  [/^(UNSIGNED( INT(EGER)?)?|BIGINT UNSIGNED)$/, 'UBIGINT'],
  [/^(TINYINT|SMALLINT|INT|INTEGER) UNSIGNED$/, 'U$1'],
  [/^(TINYINT|SMALLINT|INT|INTEGER|BIGINT)(\(\d+\))?$/, '$1'],
  [/^BOOL(EAN)?$/, 'TINYINT'],
  [/^(DECIMAL|NUMERIC)$/, 'DECIMAL(10,0)'],
  [/^(?:DECIMAL|NUMERIC)(\(\d+(,\d+)?\))$/, 'DECIMAL$1'],
  [/^(FLOAT|DOUBLE|DATE|JSON)$/, '$1'],
  [/^REAL$/, 'DOUBLE'],
  [/^(DATETIME|TIMESTAMP)(\(0\))?$/, 'TIMESTAMP(0)'],
  [/^(DATETIME|TIMESTAMP)\(6\)$/, 'TIMESTAMP'],
  [/^(CHAR|(TINY|MEDIUM|LONG)?TEXT|(VAR)?CHAR\(\d+\))$/, 'VARCHAR'],
  [/^(BINARY|(TINY|MEDIUM|LONG)?BLOB)$/, 'BLOB'],
];

export function cast(operand: Expression, sql: string, lenient = false): Expression {
  return { kind: 'cast', operand, type: { sql }, lenient, at: operand.at };
}

/** A cast to a type as SingleStore names it. */
export function castTo(operand: Expression, type: string, lenient: boolean, at: Location): Expression {
  const [pattern, name] = TYPES.find(([pattern]) => pattern.test(type)) ?? [];
  if (!pattern || !name) throw new StatementError(`A cast to ${type} is not supported.`, at);
  const converted = cast(operand, type.replace(pattern, name).replace(/^UINT$/, 'UINTEGER'), lenient);
  // A cast to a length cuts the text short.
  const length = /CHAR\((\d+)\)$/.exec(type)?.[1];
  return length ? form(at, ['left(', `, ${length})`], converted) : converted;
}
