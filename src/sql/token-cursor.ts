import { type IToken, type TokenType, tokenMatcher } from 'chevrotain';
import { type Location, StatementError } from '../core/errors.ts';
import type { Named } from '../core/expression.ts';
import { locationOf, Name, unquoteName } from './tokens.ts';

/** Reads statements that are little but words and options. No message quotes what it found, which may be a secret. */
export class TokenCursor {
  readonly tokens: readonly IToken[];
  index: number;

  constructor(tokens: readonly IToken[], index = 0) {
    this.tokens = tokens;
    this.index = index;
  }

  get at(): Location {
    return locationOf(this.tokens[Math.min(this.index, this.tokens.length - 1)]);
  }

  /** The image of a token ahead in upper case, or the empty string past the end. */
  peek(distance = 0): string {
    return this.tokens[this.index + distance]?.image.toUpperCase() ?? '';
  }

  is(type: TokenType, distance = 0): boolean {
    const token = this.tokens[this.index + distance];
    return token !== undefined && tokenMatcher(token, type);
  }

  /** Takes these words or symbols if they come next. */
  take(phrase: string): boolean {
    const words = phrase.split(' ');
    const isNext = words.every((word, distance) => this.peek(distance) === word);
    if (isNext) this.index += words.length;
    return isNext;
  }

  expect(phrase: string): void {
    if (!this.take(phrase)) this.fail(phrase);
  }

  consume(type: TokenType, expected: string): IToken {
    return this.is(type) ? this.tokens[this.index++] : this.fail(expected);
  }

  fail(expected: string): never {
    throw new StatementError(`Expected ${expected}${this.peek() ? '' : ', but the statement ends'}.`, this.at);
  }

  name(): Named {
    const { at } = this;
    return { name: unquoteName(this.consume(Name, 'a name').image), at };
  }

  separated(separator: string): Named[] {
    const names = [this.name()];
    while (this.take(separator)) names.push(this.name());
    return names;
  }
}
