import { PenstockError } from '../../../src/core/errors.ts';
import { type Field, selectorText } from '../../../src/core/field.ts';
import { foldName, matchName } from '../../../src/core/names.ts';
import type { Conventions } from './conventions.ts';

/** What was detected about a file. It is stored with the file's horizon. */
export type Layout = Conventions & {
  readonly delimiter: string;
  /** The names in the header, under `HEADER`. */
  readonly header?: readonly string[];
  /** The number of fields in the header line. */
  readonly width?: number;
  /** A space follows each delimiter. */
  readonly padded?: true;
};

export const WHOLE_RECORD = -1;
export const ABSENT = -2;

/** People write `order_id` as `Order ID` in a header. */
export function wordsOf(name: string): string {
  return foldName(name).replace(/[\s_-]+/g, '') || name;
}

/** The index in a record of each field, or `WHOLE_RECORD` or `ABSENT`. */
export function positionsOf(fields: readonly Pick<Field, 'path'>[], header: readonly string[] | undefined): number[] {
  return fields.map(({ path: [step], path }) => {
    if (step === undefined) return WHOLE_RECORD;
    if (step.kind !== 'name') return step.kind === 'index' ? step.index - 1 : ABSENT;
    if (!header)
      throw new PenstockError(`the file was begun without HEADER, so ${selectorText(path)} has no meaning in it`);
    const close = matchName(header, step.name);
    const matches = close.length > 0 ? close : matchName(header.map(wordsOf), wordsOf(step.name));
    if (matches.length > 1) {
      const names = matches.map((index) => `"${header[index]}" (field ${index + 1})`).join(' and ');
      throw new PenstockError(`${selectorText(path)} is ambiguous: the header has ${names}. Select one by its number`);
    }
    return matches[0] ?? ABSENT;
  });
}

/** How many fields a record has if it reaches all of these positions. */
export function fieldsNeeded(positions: readonly number[]): number {
  return positions.reduce((most, position) => Math.max(most, position + 1), 0);
}

/** Fields that select by their position among `names`, in place of by name. */
export function byPosition(fields: readonly Field[], names: readonly string[]): Field[] {
  return positionsOf(fields, names).map((position, index) => {
    const field = fields[index];
    return position < 0 ? field : { ...field, path: field.path.with(0, { kind: 'index', index: position + 1 }) };
  });
}

/** Whether records may be other than UTF-8: a field is read as bytes, and none is the whole record's text. */
export function takesBytes(fields: readonly Field[]): boolean {
  const isBlob = ({ type }: Field): boolean => type.kind === 'blob';
  return fields.some(isBlob) && fields.every((field) => field.path.length > 0 || isBlob(field));
}

/** The number of fields, not counting the empty ones that a trailing delimiter leaves. */
export function widthOf(fields: readonly string[]): number {
  return fields.findLastIndex((field) => field.trim() !== '') + 1;
}
