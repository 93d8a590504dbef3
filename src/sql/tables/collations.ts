import { contentOf, refuse, type Unit } from './phrases.ts';

export interface Collation {
  /** DuckDB's name for it. Absent where text is compared by its bytes. */
  readonly sql?: string;
  /** An expression that is equal for values that it takes for equal. */
  fold(column: string): string;
}

export const EXACT: Collation = { fold: (column) => column };
const ANY_CASE: Collation = { sql: 'NOCASE', fold: (column) => `lower(${column})` };
const ANY_ACCENT: Collation = { sql: 'NOCASE.NOACCENT', fold: (column) => `lower(strip_accents(${column}))` };

const KNOWN: readonly (readonly [RegExp, Collation])[] = [
  [/^(\w+_bin|binary)$/i, EXACT],
  [/^((ascii|latin1)_general|utf8mb4_0900_as)_ci$/i, ANY_CASE],
  [/^utf8(mb[34])?_(general|unicode|unicode_520|0900_ai|uca1400_ai)_ci$/i, ANY_ACCENT],
];

export function isMySqlCollation(name: Unit): boolean {
  return /_(bin|ci|cs|ks)$/i.test(contentOf(name));
}

export function collationOf(name: Unit): Collation {
  const text = contentOf(name);
  return (
    KNOWN.find(([pattern]) => pattern.test(text))?.[1] ??
    refuse(
      name,
      `The collation ${text.slice(0, 40)} is not supported. Use utf8mb4_bin, utf8mb4_0900_as_ci to ignore case, or utf8mb4_general_ci to ignore accents too.`,
    )
  );
}

/** All text is kept as UTF-8, which holds every character set but this one. */
export function checkCharacterSet(name: Unit): void {
  if (contentOf(name).toLowerCase() === 'binary')
    refuse(name, 'The character set binary is not supported. Declare its columns as BLOB.');
}
