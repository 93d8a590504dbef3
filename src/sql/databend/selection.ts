import { type IToken, tokenMatcher } from 'chevrotain';
import { StatementError } from '../../core/errors.ts';
import type { Path } from '../../core/field.ts';
import { quoteName, quoteText } from '../../core/sql-text.ts';
import { endOf, Name, Text, tokenize, unquoteName } from '../tokens.ts';
import { Cursor } from './cursor.ts';
import { isAtField, readField } from './fields.ts';
import { readOrigin } from './origin.ts';
import { SelectParser } from './select-parser.ts';
import type { Origin, Selection } from './statement.ts';
import { stringOf } from './strings.ts';

let parser: SelectParser | undefined;

/** `SELECT … FROM origin [alias] [WHERE …]`, up to the parenthesis that closes it. `text` is the statement's. */
export function readSelection(cursor: Cursor, text: string): [Origin, Selection] {
  const { tokens } = cursor;
  const items = readUntil(cursor, () => cursor.peek() === 'FROM' && cursor.peek(-1) !== 'DISTINCT');
  cursor.expect('FROM');
  const origin = readOrigin(cursor);
  const afterOrigin = cursor.index;
  const hasAlias = cursor.take('AS') || (cursor.is(Name) && [')', 'WHERE'].includes(cursor.peek(1)));
  const alias = hasAlias ? cursor.name().name : undefined;
  if (cursor.peek() && ![')', 'WHERE'].includes(cursor.peek())) {
    throw new StatementError(
      'The SELECT of a COPY takes one stage and a WHERE. For joins, groups, ORDER BY or LIMIT, use INSERT INTO … SELECT.',
      cursor.at,
    );
  }
  const where = readUntil(cursor, () => false);
  const writtenOf = (some: readonly IToken[]): string =>
    some.length === 0
      ? ''
      : text.slice(some[0].startOffset - tokens[0].startOffset, endOf(some[some.length - 1]) - tokens[0].startOffset);
  parser ??= new SelectParser();
  const selection = parser.parse(respelled([...items, ...where], alias));
  return [origin, { ...selection, written: [writtenOf(items), writtenOf(tokens.slice(afterOrigin, cursor.index))] }];
}

/** The tokens up to one outside all parentheses that `isEnd` takes, or up to a parenthesis that was opened before. */
function readUntil(cursor: Cursor, isEnd: () => boolean): IToken[] {
  const start = cursor.index;
  for (let depth = 0; cursor.peek() && (depth > 0 || !(cursor.peek() === ')' || isEnd())); cursor.index++)
    depth += Number(cursor.peek() === '(') - Number(cursor.peek() === ')');
  return cursor.tokens.slice(start, cursor.index);
}

/** Spells fields and strings as the shared grammar does, and drops the stage's alias from before names. */
function respelled(tokens: readonly IToken[], alias: string | undefined): IToken[] {
  const result: IToken[] = [];
  for (const cursor = new Cursor(tokens); cursor.peek(); ) {
    const token = tokens[cursor.index];
    const { startLine, startColumn } = token;
    const put = (text: string): void =>
      void result.push(...tokenize(text).map((each) => ({ ...each, startLine, startColumn })));
    const isAlias = unquoteName(token.image).toLowerCase() === alias?.toLowerCase() && cursor.peek(-1) !== '.';
    if (isAlias && cursor.peek(1) === '.') cursor.index += 2;
    else if (isAtField(cursor)) put(selectorOf(readField(cursor)));
    else if (tokenMatcher(tokens[cursor.index++], Text)) put(quoteText(stringOf(token)));
    else result.push(token);
  }
  return result;
}

function selectorOf(path: Path): string {
  const steps = path.map((step, depth) => {
    if (step.kind !== 'index') return step.kind === 'name' ? `.${quoteName(step.name)}` : '[]';
    return depth === 0 ? `$${step.index}` : `[${step.index}]`;
  });
  return steps.join('');
}
