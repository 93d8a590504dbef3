import { BIGINT, type ColumnType, DOUBLE, decimalType, INTEGER, isNested, TEXT, timestampType } from './column-type.ts';
import { foldName, matchName } from './names.ts';
import { quoteName } from './sql-text.ts';

export type PathStep =
  | { readonly kind: 'name'; readonly name: string }
  /** From 1. */
  | { readonly kind: 'index'; readonly index: number }
  /** `[]`: every element. */
  | { readonly kind: 'each' };

/** The way from a record to a value in it. The empty path is the whole record. */
export type Path = readonly PathStep[];

export type TimeUnit = 'year' | 'month' | 'day' | 'hour' | 'minute' | 'second' | 'fraction';

/** A date pattern made only of digits and single ASCII characters. */
export type DigitLayout = readonly (
  | { readonly unit: TimeUnit; readonly minDigits: number; readonly maxDigits: number }
  | { readonly literal: number }
)[];

/**
 * A value that the extractor reads from each record.
 * - For a scalar type with a fast reader, it reads the canonical spelling and declines the rest,
 *   which it hands on as text.
 * - For BLOB it gives the value's bytes, which need not be UTF-8.
 * - For a nested type it gives JSON of that shape, in which every leaf is a string.
 */
export interface Field {
  readonly path: Path;
  readonly type: ColumnType;
  /** For a nested type, that of the vectors which it is read into. It is then given as JSON only where it is declined. */
  readonly storage?: ColumnType;
  /** The spelling of a date or timestamp, where it is not ISO 8601. */
  readonly layout?: DigitLayout;
  readonly decimalComma?: boolean;
  /** In place of the value, a BOOLEAN that is true where the record has the path, even with a null there. Otherwise NULL. */
  readonly isPresence?: boolean;
  /** A number's fast reader also declines what it might not keep digit for digit. */
  readonly keepsDigits?: boolean;
  /** In place of the whole record, a JSON object of the fields that these do not select, but for NULLs. NULL if there are none. */
  readonly except?: readonly PathStep[];
}

/** Gives the members of a record that none of these steps selects by name. */
export function leftBy<Member>(
  steps: readonly PathStep[],
  members: readonly Member[],
  nameOf: (member: Member) => string,
): Member[] {
  const wanted = new Set(steps.flatMap((step) => (step.kind === 'name' ? [step.name] : [])));
  const inexact = members.filter((member) => !wanted.has(nameOf(member)));
  if (inexact.length === 0) return inexact;
  for (const member of members) wanted.delete(nameOf(member));
  const folded = new Set(Array.from(wanted, foldName));
  return inexact.filter((member) => !folded.has(foldName(nameOf(member))));
}

/**
 * For each of a struct's members, the rest of the paths that lead into it: none for a member that
 * is not selected, and an empty path for one that is selected whole.
 */
export function pathsInto(names: readonly string[], paths: readonly Path[]): Path[][] {
  const into = names.map((): Path[] => []);
  for (const [step, ...rest] of paths) {
    if (step?.kind === 'name') for (const index of matchName(names, step.name)) into[index].push(rest);
    else if (step?.kind === 'index') into[step.index - 1]?.push(rest);
    else for (const each of into) each.push([]);
  }
  return into;
}

export const MAX_STORED_DECIMAL_DIGITS = 18;

export function hasFastReader(type: ColumnType): boolean {
  if (type.kind === 'decimal') return type.scale <= MAX_STORED_DECIMAL_DIGITS;
  return ['boolean', 'integer', 'float', 'date', 'timestamp'].includes(type.kind);
}

/** The type of the vector that a field of this type is extracted into. */
export function storageOf(type: ColumnType): ColumnType {
  if (type.kind === 'blob') return type;
  if (isNested(type) || !hasFastReader(type)) return TEXT;
  switch (type.kind) {
    case 'integer':
      return type.bits < 32 || (type.bits === 32 && type.signed) ? INTEGER : BIGINT;
    case 'decimal':
      return decimalType(MAX_STORED_DECIMAL_DIGITS, type.scale);
    case 'float':
      return DOUBLE;
    case 'timestamp':
      return timestampType(type.digits, type.zoned);
    default:
      return type;
  }
}

/** A path as users write it. */
export function selectorText(path: Path): string {
  if (path.length === 0) return '$0';
  const steps = path.map((step, depth) => {
    if (step.kind === 'each') return '[]';
    if (step.kind === 'index') return depth === 0 ? String(step.index) : `[${step.index}]`;
    const name = /^[a-z_]\w*$/i.test(step.name) ? step.name : quoteName(step.name);
    return depth === 0 ? name : `.${name}`;
  });
  return `$${steps.join('')}`;
}
