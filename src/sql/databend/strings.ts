import type { IToken } from 'chevrotain';
import { textOf } from '../tokens.ts';

const ESCAPES: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', 0: '\0' };

/** The value of one of Databend's strings. A backslash that starts no escape stays, so `'\d'` is `'\\d'`. */
export function stringOf(literal: IToken): string {
  if (!literal.image.startsWith("'")) return textOf(literal);
  return literal.image
    .slice(1, -1)
    .replace(/''|\\([bfnrt0\\'"])|\\(x[\da-fA-F]{2}|u[\da-fA-F]{4})/g, (_, letter = "'", code?: string) =>
      code ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[letter] ?? letter),
    );
}

export function writeString(value: string): string {
  return `'${value.replace(/['\\]/g, '$&$&')}'`;
}
