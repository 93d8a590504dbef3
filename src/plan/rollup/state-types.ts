import { BIGINT, type ColumnType, DOUBLE, decimalType, isNumeric, TEXT, TIMESTAMP } from '../../core/column-type.ts';

/** What a column remembers for an aggregate. */
export type Role = 'count' | 'sum' | 'min' | 'max' | 'value' | 'time';

const scaleOf = (type: ColumnType): number => (type.kind === 'decimal' ? type.scale : 0);
const isNumeral = (type: ColumnType): boolean => type.kind === 'text' && type.isNumeral === true;

/** What untyped numbers are kept as, for a result of some type. */
function numbersFor(result: ColumnType): ColumnType {
  if (result.kind === 'float') return DOUBLE;
  const isWide = result.kind === 'decimal' && result.precision - result.scale > 20;
  return decimalType(38, Math.max(scaleOf(result), isWide ? 9 : 18));
}

/** The type of a column of its own for a state. `given` is that of the aggregate's argument, if it has one. */
export function stateType(role: Role, given: ColumnType | undefined, result: ColumnType): ColumnType | undefined {
  if (role === 'count') return BIGINT;
  if (role === 'time') return given ?? TIMESTAMP;
  if (role === 'sum')
    return given && isNumeric(given)
      ? given.kind === 'float'
        ? DOUBLE
        : decimalType(38, scaleOf(given))
      : numbersFor(result);
  if (given) return given;
  if (isNumeric(result) || isNumeral(result)) return numbersFor(result);
  return role === 'value' ? TEXT : undefined;
}

/** Whether the column of a bare aggregate loses nothing as its state. */
export function canHold(type: ColumnType, role: Role, given: ColumnType | undefined): boolean {
  if (role === 'time' || isNumeral(type)) return false;
  if (role === 'count') return type.kind === 'integer';
  if (role !== 'sum') return type.kind !== 'text' || !given || given.kind === 'text';
  if (type.kind === 'float') return type.bits === 64 && (!given || given.kind === 'float');
  if (given?.kind === 'integer' || given?.kind === 'decimal') return isNumeric(type) && scaleOf(given) <= scaleOf(type);
  return type.kind === 'integer';
}
