import { readsNumbers } from '../../../src/core/column-type.ts';
import type { Field } from '../../../src/core/field.ts';

/** How one file spells numbers and dates, where its first records leave no doubt. */
export type Conventions = {
  readonly decimalComma?: true;
  readonly dateOrder?: 'day-first' | 'month-first';
};

/** Spelling that the pipeline states, which is then not detected. */
export interface StatedSpelling {
  readonly decimal_separator?: unknown;
  readonly date_format?: unknown;
}

const YEAR_LAST = /^\s*(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)/;
/** Three digits after the only separator could be thousands, so they show nothing. */
const COMMA_DECIMAL = /^\s*[-+]?(\d+,(\d{1,2}|\d{4,})|0,\d{3}|\d{1,3}(\.\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})\s*$/;
const POINT_DECIMAL = /^\s*[-+]?(\d*\.(\d{1,2}|\d{4,})|0\.\d{3}|\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,})\s*$/;

function isTemporal({ type, layout }: Field): boolean {
  return (type.kind === 'date' || type.kind === 'timestamp') && !layout;
}

/** Whether the state that a record was scanned in is that of a file with decimal commas. */
export function hasDecimalComma(state: unknown): boolean {
  return (state as { layout?: Conventions } | undefined)?.layout?.decimalComma === true;
}

/** A quick test of a file's head, which spares most files the splitting of their sample. */
export function mayHaveConventions(head: string, delimiter: string): boolean {
  const commaNumber = delimiter === ',' ? /"[-+]?[\d.]+,\d+"/ : /\d,\d|\d\.\d{3}\.\d/;
  return commaNumber.test(head) || /\d[-/.]\d\d?[-/.]\d{4}/.test(head);
}

export function detectConventions(
  rows: readonly (readonly string[])[],
  fields: readonly Field[],
  positions: readonly number[],
  stated: StatedSpelling,
): Conventions {
  const valuesOf = (wanted: (field: Field) => boolean): string[] =>
    positions.flatMap((position, index) => (wanted(fields[index]) ? rows.map((row) => row[position] ?? '') : []));
  const numbers = stated.decimal_separator ? [] : valuesOf(({ type }) => readsNumbers(type));
  const dates = (stated.date_format ? [] : valuesOf(isTemporal)).map((value) => YEAR_LAST.exec(value));
  const dayFirst = dates.some((date) => date && Number(date[1]) > 12);
  const monthFirst = dates.some((date) => date && Number(date[2]) > 12);
  const decimalComma =
    numbers.some((value) => COMMA_DECIMAL.test(value)) && !numbers.some((value) => POINT_DECIMAL.test(value));
  return {
    ...(decimalComma && { decimalComma }),
    ...(dayFirst !== monthFirst && { dateOrder: dayFirst ? 'day-first' : 'month-first' }),
  };
}

/** Gives what rewrites a field's text into a spelling that can be read only one way, if it needs that. */
export function respelling(field: Field, conventions: Conventions): ((text: string) => string) | undefined {
  if (conventions.decimalComma && readsNumbers(field.type) && !field.decimalComma) {
    return (text) =>
      /^\s*[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?\s*$/.test(text) ? text.replaceAll('.', '').replace(',', '.') : text;
  }
  if (conventions.dateOrder && isTemporal(field)) {
    const dayFirst = conventions.dateOrder === 'day-first';
    return (text) =>
      text.replace(YEAR_LAST, (_, first: string, second: string, year: string) => {
        const [month, day] = dayFirst ? [second, first] : [first, second];
        return `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
      });
  }
  return undefined;
}
