import { BIGINT, DuckDBDecimalValue, type DuckDBType, type DuckDBValue } from '@duckdb/node-api';

const FRACTION = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;
const EXACT_TYPE = /^(?:U?(?:TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|DECIMAL\(\d+, ?(\d+)\))$/;
const MOST_DIGITS = 38;

/** Undefined unless it is the text of a number with a fraction. */
function fractionIn(value: DuckDBValue): DuckDBDecimalValue | undefined {
  const parts = typeof value === 'string' && value.length < 2 * MOST_DIGITS && FRACTION.exec(value);
  if (!parts) return undefined;
  const [, sign, whole, written = '', exponent = '0'] = parts;
  const fraction = written.replace(/0+$/, '');
  const digits = BigInt(whole + fraction);
  const scale = fraction.length - Number(exponent);
  const width = Math.max(String(digits).length, scale);
  if (scale <= 0 || width > MOST_DIGITS) return undefined;
  return new DuckDBDecimalValue(sign === '-' ? -digits : digits, width, scale);
}

/** Undefined leaves it to the library, whose HUGEINT for every bigint is more than many functions take. */
export function typeToBind(value: DuckDBValue): DuckDBType | undefined {
  return typeof value === 'bigint' && BigInt.asIntN(64, value) === value ? BIGINT : undefined;
}

/**
 * DuckDB rounds text to the type that a parameter seems to have, so `count = $1` would hold for 2 and '2.4'.
 * Text with more decimals than that type has is bound as the decimal that it is.
 */
export async function unrounded(
  values: readonly DuckDBValue[],
  inferTypes: () => Promise<readonly string[]>,
): Promise<DuckDBValue[]> {
  const fractions = values.map(fractionIn);
  const types = fractions.some(Boolean) ? await inferTypes() : [];
  return values.map((value, index) => {
    const [fraction, type] = [fractions[index], EXACT_TYPE.exec(types[index] ?? '')];
    return fraction && type && fraction.scale > Number(type[1] ?? 0) ? fraction : value;
  });
}
