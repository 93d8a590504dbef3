import { BIGINT, BLOB, type ColumnType, DOUBLE, INTEGER } from '../../../src/core/column-type.ts';
import type { Field, Path } from '../../../src/core/field.ts';
import type { Format } from '../../../src/core/format.ts';
import type { BinaryScanner } from './binary-scanner.ts';
import { checkField, checkTextOptions, indexOf, offsetsOf } from './layout.ts';
import { type BinaryOptions, binaryOptions } from './options.ts';

const FLOAT: ColumnType = { kind: 'float', bits: 32, sql: 'FLOAT' };
const UBIGINT: ColumnType = { kind: 'integer', bits: 64, signed: false, sql: 'UBIGINT' };
const NUMBERS = ['int', 'uint', 'float'];

async function createScanner(options: BinaryOptions, fields: readonly Field[]): Promise<BinaryScanner> {
  const { BinaryScanner } = await import('./binary-scanner.ts');
  const { codePointsOf } = await import('./charsets.ts');
  return new BinaryScanner(options, fields, await codePointsOf(options));
}

function typeOf(path: Path, { widths = [], field_types: kinds = [] }: BinaryOptions): ColumnType | undefined {
  const kind = path.length === 0 ? 'bytes' : kinds[indexOf(path)];
  const width = widths[indexOf(path)];
  if (kind === 'bytes') return BLOB;
  if (kind === 'float') return width === 4 ? FLOAT : DOUBLE;
  if (kind === 'int') return width <= 4 ? INTEGER : BIGINT;
  if (kind === 'uint') return width < 4 ? INTEGER : width < 8 ? BIGINT : UBIGINT;
  return undefined;
}

function checkKind(kind: string, width: number): string | undefined {
  if (kind === 'text' || kind === 'bytes') return undefined;
  if (!NUMBERS.includes(kind)) return "FIELD_TYPES takes 'text', 'bytes', 'int', 'uint' and 'float'.";
  if (kind === 'float') return width === 4 || width === 8 ? undefined : `A float has 4 or 8 bytes, and not ${width}.`;
  return width <= 8 ? undefined : `An integer has at most 8 bytes, and not ${width}.`;
}

function checkOptions(options: BinaryOptions): string | undefined {
  const { record_length: length, widths = [], field_types: kinds, endianness } = options;
  const total = offsetsOf(widths)[widths.length];
  if (total > length) return `WIDTHS add up to ${total}, which is more than RECORD_LENGTH.`;
  if (kinds && kinds.length !== widths.length) return 'FIELD_TYPES needs one type for each of WIDTHS.';
  const misfit = kinds?.map((kind, index) => checkKind(kind, widths[index])).find(Boolean);
  if (misfit) return misfit;
  if (!endianness && kinds?.some((kind, index) => NUMBERS.includes(kind) && widths[index] > 1))
    return "The numbers in FIELD_TYPES need ENDIANNESS 'big' or 'little'.";
  if (endianness && !kinds) return 'ENDIANNESS is for the numbers in FIELD_TYPES. The pieces of $0 are bytes or text.';
  return checkTextOptions(options);
}

export const binary: Format<BinaryOptions> = {
  names: ['binary'],
  options: binaryOptions,
  pointIsDecimal: false,
  checkOptions,
  typeOf,
  checkField(field, options) {
    return field.path.length === 0 && (options.charset_name ?? 'utf-8') !== 'utf-8'
      ? 'Text that is cut from $0 is read as UTF-8. With another CHARSET_NAME, state WIDTHS and use $1 onwards.'
      : checkField(field, options);
  },
  scanning: {
    createScanner,
    createSplitter:
      ({ record_length }) =>
      ({ length }) =>
        length - (length % record_length),
  },
  messaging: { createScanner, checkOptions: async () => undefined },
};
