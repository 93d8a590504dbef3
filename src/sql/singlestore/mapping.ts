import type { Expression, Named } from '../../core/expression.ts';
import type { Path, PathStep } from '../../core/field.ts';
import { AtName, Numeral, Text, unquoteName } from '../tokens.ts';
import type { Cursor } from './cursor.ts';

/** An item of the list in parentheses: a column or a variable, and in the arrow form what it takes. */
export interface Entry extends Named {
  readonly isVariable: boolean;
  readonly path?: Path;
  readonly fallback?: Expression;
}

/** The name that a variable is known by, whatever its case and quotes. */
export function variableName(image: string): string {
  return `@${unquoteName(image.slice(1)).toLowerCase()}`;
}

/** Reads from after the opening parenthesis. */
export function readMapping(cursor: Cursor): Entry[] {
  const entries: Entry[] = [];
  do {
    const { at } = cursor;
    const isVariable = cursor.is(AtName);
    const name = isVariable ? variableName(cursor.consume(AtName, 'a variable').image) : cursor.column().name;
    const path = cursor.take('< -') ? readPath(cursor) : undefined;
    entries.push({
      name,
      at,
      isVariable,
      path,
      fallback: path && cursor.take('DEFAULT') ? readDefault(cursor) : undefined,
    });
  } while (cursor.take(','));
  if (!cursor.take(')')) cursor.fail('a comma or ). The steps of a path are keys, with :: between them');
  return entries;
}

function readPath(cursor: Cursor): Path {
  const step = (): PathStep => ({ kind: 'name', name: cursor.label().name });
  const path = cursor.take('%') ? [] : [step()];
  while (cursor.take('::')) path.push(step());
  return path;
}

/** A default is text, like the value that it stands in for. The cast puts off converting it until a record needs it. */
function readDefault(cursor: Cursor): Expression {
  const { at } = cursor;
  if (cursor.take('NULL')) return { kind: 'constant', sql: 'NULL', at };
  const operand: Expression = { kind: 'text', value: readLiteral(cursor), at };
  return { kind: 'cast', operand, type: { sql: 'VARCHAR' }, lenient: false, at };
}

function readLiteral(cursor: Cursor): string {
  if (cursor.is(Text)) return cursor.string().value;
  if (cursor.take('TRUE')) return '1';
  if (cursor.take('FALSE')) return '0';
  const sign = cursor.take('-') ? '-' : '';
  if (!sign) cursor.take('+');
  return sign + cursor.consume(Numeral, 'a string, a number, TRUE, FALSE or NULL').image;
}
