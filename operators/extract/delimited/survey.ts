import { concatenate } from '../../../src/core/buffers.ts';
import { DOUBLE, TEXT } from '../../../src/core/column-type.ts';
import { PenstockError } from '../../../src/core/errors.ts';
import type { Field } from '../../../src/core/field.ts';
import type { Survey } from '../../../src/core/format.ts';
import { Input } from '../columns/input.ts';
import { detectConventions } from './conventions.ts';
import { type Detection, detect, type Head } from './detect.ts';
import { createCursor } from './escaping-cursor.ts';
import { widthOf } from './layout.ts';
import type { DelimitedOptions } from './options.ts';
import { Sample } from './sample.ts';

type Row = readonly string[];

const EXAMINED_ROWS = 5000;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
/** A number, a date, a time or a boolean, in any usual spelling. */
const VALUE = /^[-+$€£\s.,(]*\d[-+\d\s.,:/TZeE%)]*$|^\s*(true|false)\s*$/i;

const fieldAt = (index: number, type = TEXT): Field => ({ path: [{ kind: 'index', index }], type });

/** `mayHaveHeader` is false where the options have the last word on that. */
export function survey(bytes: Uint8Array, final: boolean, options: Head['options'], mayHaveHeader: boolean): Survey {
  const input = new Input().adopt(concatenate([bytes]));
  const start = BYTE_ORDER_MARK.equals(bytes.subarray(0, BYTE_ORDER_MARK.length)) ? BYTE_ORDER_MARK.length : 0;
  const cursorFor: Head['cursorFor'] = (delimiter, padded = false) =>
    createCursor(input, delimiter, { ...options, trim_whitespace: options.trim_whitespace ?? padded });
  const examine = (changes: Partial<DelimitedOptions>, width: number): Detection | undefined =>
    detect({ input, start, final, options: { ...options, ...changes }, fields: [fieldAt(width)], cursorFor });
  const rowsOf = ({ layout, start: first }: Detection): Row[] =>
    new Sample(input, cursorFor(layout.delimiter, layout.padded), first, final)
      .content(0, EXAMINED_ROWS)
      .map(({ fields }) => fields);

  const plain = examine({ header: false }, 2);
  if (!plain) throw new PenstockError('no whole record is near its top');
  const rows = rowsOf(plain);
  const width = options.headers?.length ?? options.num_fields ?? usualWidth(rows);
  const delimiter = width > 1 ? plain.layout.delimiter : (options.field_delimiter ?? ',');
  const headed =
    options.header || mayHaveHeader ? examine({ header: true, field_delimiter: delimiter }, width) : undefined;
  const [header, below] = headed ? [headed.layout.header ?? [], rowsOf(headed)] : [rows[0], []];
  const hasHeader = options.header || (mayHaveHeader && isHeader(header, below));
  const names = hasHeader ? header : (options.headers ?? Array.from({ length: width }, () => ''));
  // Semicolons are the mark of a locale with decimal commas. Elsewhere `1,5` may as well be a list.
  const { decimalComma } = detectConventions(
    delimiter !== ';' ? [] : hasHeader ? below : rows,
    names.map((_, index) => fieldAt(index + 1, DOUBLE)),
    [...names.keys()],
    options,
  );
  return {
    names,
    options: {
      field_delimiter: delimiter,
      ...(hasHeader ? { header: true } : !options.headers && { num_fields: width }),
      ...(decimalComma && { decimal_separator: ',' }),
    },
  };
}

/** Of two that are as common, the wider. */
function usualWidth(rows: readonly Row[]): number {
  const counts = new Map<number, number>();
  for (const { length } of rows) counts.set(length, (counts.get(length) ?? 0) + 1);
  return Math.max(1, [...counts].sort((left, right) => right[1] - left[1] || right[0] - left[0])[0][0]);
}

/** A word above a column of values is a name. A value, or a word that its column has again, is data. */
function isHeader(first: Row, below: readonly Row[]): boolean {
  const columns = first.slice(0, widthOf(first)).flatMap((top, index) => {
    const rest = below.map((row) => row[index] ?? '').filter((text) => text.trim() !== '');
    return top.trim() === '' ? [] : [{ top, rest, isValue: VALUE.test(top) }];
  });
  const hasName = columns.some(
    ({ rest, isValue }) => !isValue && rest.filter((text) => VALUE.test(text)).length * 2 > rest.length,
  );
  const hasValue = columns.some(({ isValue }) => isValue);
  if (hasName !== hasValue) return hasName;
  const repeated = columns.filter(({ top, rest }) => rest.includes(top)).length;
  if (!hasName && repeated > 0 && repeated < columns.length) return false;
  throw new PenstockError('its first line could be a header or a record. State HEADER=true or HEADER=false');
}
