import { ConvertedType, DecimalType, LogicalType, PhysicalType, SchemaElement } from './metadata.ts';
import { i32, numberIn, type Struct, struct, structIn } from './thrift.ts';

export const MAX_PRECISION = 38;

const decimalIn = (element: Struct): Struct | undefined =>
  structIn(structIn(element, SchemaElement.logical), LogicalType.decimal);

/** Undefined for what is not a decimal. */
export function precisionOf(element: Struct): number | undefined {
  const isMarked = numberIn(element, SchemaElement.converted) === ConvertedType.decimal;
  return (
    numberIn(decimalIn(element), DecimalType.precision) ??
    (isMarked ? numberIn(element, SchemaElement.precision) : undefined)
  );
}

function storedBytes(element: Struct): number {
  const type = numberIn(element, SchemaElement.type);
  if (type === PhysicalType.int32 || type === PhysicalType.int64) return type === PhysicalType.int32 ? 4 : 8;
  return (type === PhysicalType.fixed && numberIn(element, SchemaElement.length)) || Number.POSITIVE_INFINITY;
}

/**
 * DuckDB cuts a decimal down to the bytes that its precision needs, so one with too many digits could pass for
 * another number. This declares a precision that keeps all the stored bytes, for the query to check.
 */
export function widened(element: Struct): Struct {
  const declared = precisionOf(element);
  if (declared === undefined) return element;
  const bytes = storedBytes(element);
  const precision = i32(Math.max(declared, bytes <= 4 ? 9 : bytes <= 8 ? 18 : MAX_PRECISION));
  const decimal = decimalIn(element);
  return {
    ...element,
    [SchemaElement.precision]: precision,
    [SchemaElement.logical]:
      decimal && struct({ [LogicalType.decimal]: struct({ ...decimal, [DecimalType.precision]: precision }) }),
  };
}
