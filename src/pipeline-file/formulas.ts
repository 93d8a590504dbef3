import { PenstockError } from '../core/errors.ts';
import { endOf, Selector, Semicolon, tokenize, Unclosed, unquoteName } from '../sql/tokens.ts';
import { translateJmespath } from './jmespath.ts';
import { type KeyPath, Mistake } from './mistake.ts';
import type { Formula } from './shape.ts';

export interface Expression {
  /** In parentheses. */
  readonly sql: string;
  /** The names that its selectors start with. */
  readonly fields: readonly string[];
  readonly path: KeyPath;
}

const CLOSING: Readonly<Record<string, string | undefined>> = { '(': ')', '[': ']', '{': '}' };
const QUOTED = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`/gs;

/** JMESPath has no $, and its functions are in lower case. */
function isSql(text: string): boolean {
  return /\$[\w"\u00a1-\uffff]|^\s*[A-Z_]+\s*\(/.test(text.replace(QUOTED, '""'));
}

export function expressionOf(formula: Formula, path: KeyPath): Expression {
  try {
    const text = typeof formula !== 'string' ? formula.sql : isSql(formula) ? formula : translateJmespath(formula);
    return { ...enclosed(text), path };
  } catch (error) {
    throw error instanceof PenstockError ? new Mistake(path, error.message) : error;
  }
}

/** Writes SQL out again from its tokens, so that no comment, quote or bracket reaches past its own parentheses. */
function enclosed(text: string): Omit<Expression, 'path'> {
  // The parenthesis keeps the lexer from taking a first word for the start of a statement.
  const tokens = tokenize(`(${text}`).slice(1);
  const expected: string[] = [];
  for (const { tokenType, image } of tokens) {
    if (tokenType === Semicolon) throw new PenstockError('An expression cannot have a semicolon.');
    if (tokenType === Unclosed) throw new PenstockError(`A ${image} is never closed.`);
    if (/^[([{]$/.test(image)) expected.push(CLOSING[image] as string);
    if (/^[)\]}]$/.test(image) && expected.pop() !== image) throw new PenstockError(`A ${image} closes nothing.`);
  }
  if (expected.length > 0) throw new PenstockError(`A ${expected.at(-1)} is missing.`);
  const pieces = tokens.map(
    (token, index) => (index > 0 && endOf(tokens[index - 1]) < token.startOffset ? ' ' : '') + token.image,
  );
  const named = tokens.filter(({ tokenType, image }) => tokenType === Selector && !/^\$\d+$/.test(image));
  return { sql: `(${pieces.join('')})`, fields: named.map(({ image }) => unquoteName(image.slice(1))) };
}
