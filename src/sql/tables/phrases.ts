import { type IToken, tokenMatcher } from 'chevrotain';
import { StatementError } from '../../core/errors.ts';
import { Comma, LeftParen, locationOf, Numeral, Quoted, RightParen, Text, textOf, unquoteName } from '../tokens.ts';

/** One token, or a bracketed run of them. */
export interface Unit {
  /** A word in upper case, a symbol, or a stand-in: `()` for brackets, `'` a string, `"` a quoted name, `0` a number. */
  readonly shape: string;
  readonly first: IToken;
  last: IToken;
  readonly inner: Unit[];
}

const LONGEST_PHRASE = 12;

function shapeOf(token: IToken): string {
  if (tokenMatcher(token, Quoted)) return '"';
  if (tokenMatcher(token, Text)) return "'";
  return token.tokenType === Numeral ? '0' : token.image.toUpperCase().replace(/\s/g, '_');
}

/** Undefined if a bracket is never closed. Ocient's `TUPLE<<…>>` counts as brackets. */
export function unitsOf(tokens: readonly IToken[]): Unit[] | undefined {
  const outermost: Unit[] = [];
  const open: Unit[] = [];
  for (const token of tokens) {
    const group = open.at(-1);
    if (group && (group.first.tokenType === LeftParen ? token.tokenType === RightParen : token.image === '>>')) {
      group.last = token;
      open.pop();
      continue;
    }
    const siblings = group?.inner ?? outermost;
    const opens = token.tokenType === LeftParen || (token.image === '<<' && siblings.at(-1)?.shape === 'TUPLE');
    const unit: Unit = { shape: opens ? '()' : shapeOf(token), first: token, last: token, inner: [] };
    siblings.push(unit);
    if (opens) open.push(unit);
  }
  return open.length === 0 ? outermost : undefined;
}

export interface Item {
  readonly units: Unit[];
  comma?: Unit;
}

/** What commas separate inside brackets. A list constant's own commas do not count. */
export function itemsOf({ inner }: Unit): Item[] {
  const items: Item[] = [{ units: [] }];
  let depth = 0;
  for (const unit of inner) {
    const item = items[items.length - 1];
    if (unit.shape === '[' || unit.shape === '{') depth++;
    if (unit.shape === ']' || unit.shape === '}') depth--;
    if (depth === 0 && unit.first.tokenType === Comma) {
      item.comma = unit;
      items.push({ units: [] });
    } else item.units.push(unit);
  }
  return items.filter(({ units }) => units.length > 0);
}

/** A name or a string, without its quotes. */
export function contentOf({ shape, first }: Unit): string {
  return shape === "'" ? textOf(first) : unquoteName(first.image);
}

export function refuse({ first }: Unit, message: string): never {
  throw new StatementError(message, locationOf(first));
}

/** Steps through units by patterns, which are matched against their shapes with a space after each. */
export class Phrases {
  private readonly units: readonly Unit[];
  private index = 0;

  constructor(units: readonly Unit[]) {
    this.units = units;
  }

  get next(): Unit | undefined {
    return this.units[this.index];
  }

  get previous(): Unit {
    return this.units[this.index - 1];
  }

  /** Takes the units that come next, if they match. The pattern starts with `^`, and each unit's part ends with a space. */
  take(pattern: RegExp): Unit[] | undefined {
    const ahead = this.units.slice(this.index, this.index + LONGEST_PHRASE);
    const match = pattern.exec(ahead.map(({ shape }) => `${shape} `).join(''))?.[0];
    if (!match) return undefined;
    const count = match.split(' ').length - 1;
    this.index += count;
    return ahead.slice(0, count);
  }

  /** Takes a phrase, and gives its last unit. */
  takeLast(pattern: RegExp): Unit | undefined {
    return this.take(pattern)?.at(-1);
  }

  rest(): Unit[] {
    return this.units.slice(this.index);
  }

  skip(): Unit | undefined {
    return this.next && this.units[this.index++];
  }
}
