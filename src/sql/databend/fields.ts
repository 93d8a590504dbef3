import type { Path, PathStep } from '../../core/field.ts';
import { indexStep } from '../build.ts';
import { Numeral, Quoted, Selector, Text, unquoteName, Word } from '../tokens.ts';
import type { Cursor } from './cursor.ts';
import { stringOf } from './strings.ts';

export function isAtField(cursor: Cursor): boolean {
  return cursor.is(Selector) && /^\$\d+$/.test(cursor.peek());
}

/** `$1`, and any `:name`, `.name`, `['name']` and `[n]` after it. Databend counts elements from 0. */
export function readField(cursor: Cursor): Path {
  const first = cursor.tokens[cursor.index++];
  const steps: PathStep[] = [indexStep(first.image.slice(1), first)];
  for (;;) {
    const inner = cursor.tokens[cursor.index + 1];
    const isName = cursor.is(Word, 1) || cursor.is(Quoted, 1);
    const isBracketed = cursor.peek() === '[' && cursor.peek(2) === ']';
    if (isName && (cursor.peek() === ':' || (cursor.peek() === '.' && cursor.peek(2) !== '(')))
      steps.push({ kind: 'name', name: unquoteName(inner.image) });
    else if (isBracketed && cursor.is(Text, 1)) steps.push({ kind: 'name', name: stringOf(inner) });
    else if (isBracketed && cursor.is(Numeral, 1)) steps.push(indexStep(String(Number(inner.image) + 1), inner));
    else return steps;
    cursor.index += isBracketed ? 3 : 2;
  }
}

/** A field as Databend writes it. */
export function fieldText(path: Path): string {
  const steps = path.map((step, depth) => {
    if (step.kind === 'index') return depth === 0 ? `$${step.index}` : `[${step.index - 1}]`;
    const { name } = step as { name: string };
    return /^\w+$/.test(name) ? `:${name}` : `[${JSON.stringify(name)}]`;
  });
  return steps.join('');
}
