import type { IToken } from 'chevrotain';
import { type Location, StatementError } from '../core/errors.ts';
import type { Argument, Expression, TypeName } from '../core/expression.ts';
import type { PathStep } from '../core/field.ts';
import { lengthAt, type TextLengths } from '../core/text-lengths.ts';
import { locationOf, unquoteName } from './tokens.ts';

const LARGEST_INDEX = 100_000;
const LIMITED_TEXT = /^(?:N?VARCHAR|N?CHAR|BPCHAR|CHARACTER|TEXT|STRING)(?: VARYING)? \( (\d+) \)/i;

export function form(at: Location, pieces: readonly string[], ...operands: Expression[]): Expression {
  return { kind: 'form', pieces, operands, at };
}

export function binary(operator: string, left: Expression, right: Expression, at: Location): Expression {
  if (operator === '=' && right.kind === 'call' && right.name === 'any' && right.args.length === 1)
    return among(left, right.args[0].value, at);
  return { kind: 'binary', operator: { '==': '=', '!=': '<>' }[operator] ?? operator, left, right, at };
}

export function call(name: string, at: Location, ...values: Expression[]): Expression {
  return { kind: 'call', name, args: values.map((value) => ({ value })), at };
}

/** `operand IN list`, where the list is not in parentheses. */
export function among(operand: Expression, list: Expression, at: Location): Expression {
  if (list.kind === 'call' && list.name === 'list_value')
    return { kind: 'in', operand, items: list.args.map(({ value }) => value), at };
  return call('list_contains', at, list, operand);
}

/** A call as it was written. POSITION(a IN b) has been read as a test for membership by then. */
export function namedCall(name: string, args: readonly Argument[], at: Location): Expression {
  const inner = name === 'position' && args.length === 1 ? args[0].value : undefined;
  if (inner?.kind === 'in' && inner.items.length === 1) return call('strpos', at, inner.items[0], inner.operand);
  return inner?.kind === 'call' && inner.name === 'list_contains'
    ? { ...inner, name: 'strpos' }
    : { kind: 'call', name, args, at };
}

export function negatedIf(negated: boolean, operand: Expression): Expression {
  return negated ? { kind: 'unary', operator: 'NOT', operand, at: operand.at } : operand;
}

/** Items between an opening and a closing text, each after its own label. */
export function listForm(
  at: Location,
  open: string,
  items: readonly Expression[],
  close: string,
  labels: readonly string[] = [],
): Expression {
  const pieces = items.map((_, index) => (index === 0 ? open : ', ') + (labels[index] ?? ''));
  return form(at, [...pieces, items.length === 0 ? open + close : close], ...items);
}

export function indexStep(digits: string, token: IToken): PathStep {
  const index = Number(digits);
  if (Number.isInteger(index) && index >= 1 && index <= LARGEST_INDEX) return { kind: 'index', index };
  throw new StatementError(`Positions run from 1 to ${LARGEST_INDEX}.`, locationOf(token));
}

export function firstSteps(selector: IToken): PathStep[] {
  const text = selector.image.slice(1);
  if (text === '0') return [];
  return [/^\d+$/.test(text) ? indexStep(text, selector) : { kind: 'name', name: unquoteName(text) }];
}

/** Each n of `VARCHAR(n)` in the type that these tokens start with. */
export function lengthsOf(tokens: readonly IToken[]): TextLengths | undefined {
  const words = tokens.map(({ image }) => image.toUpperCase());
  const found: TextLengths[] = [];
  const readType = (start: number, positions: readonly number[]): void => {
    const length = LIMITED_TEXT.exec(words.slice(start, start + 5).join(' '))?.[1];
    if (length) found.push(lengthAt(positions, length));
    if (!/^(STRUCT|ROW|MAP|TUPLE)$/.test(words[start]) || words[start + 1] !== '(') return;
    const nameTokens = /^(STRUCT|ROW)$/.test(words[start]) ? 1 : 0;
    for (let at = start + 1, depth = 0, position = 0; at < words.length; at++) {
      if (words[at] === '(') depth++;
      if (words[at] === ')' && --depth === 0) return;
      if (depth === 1 && /^[(,]$/.test(words[at])) readType(at + 1 + nameTokens, [...positions, ++position]);
    }
  };
  readType(0, []);
  return found.join(', ') || undefined;
}

/** In `STRUCT(a INT)`, a word that opens an item and is followed by its type. */
function isMemberName(tokens: readonly IToken[], index: number): boolean {
  return /^[(,]$/.test(tokens[index - 1]?.image ?? '') && /^\w/.test(tokens[index + 1]?.image ?? '');
}

export function typeName(tokens: readonly IToken[]): TypeName {
  return {
    sql: tokens
      .map(({ image }, index) => (/^\w+$/.test(image) && !isMemberName(tokens, index) ? image.toUpperCase() : image))
      .join(' '),
    lengths: lengthsOf(tokens),
  };
}
