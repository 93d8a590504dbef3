import { EmbeddedActionsParser, EOF, type IToken, NotAllInputParsedException, tokenMatcher } from 'chevrotain';
import { StatementError } from '../core/errors.ts';
import type { Expression, Named, TypeName } from '../core/expression.ts';
import { typeName } from './build.ts';
import { LazyLookahead } from './lazy-lookahead.ts';
import { syntaxErrors } from './syntax-errors.ts';
import {
  Comma,
  LeftBracket,
  LeftParen,
  locationOf,
  Name,
  Numeral,
  Quoted,
  RightBracket,
  RightParen,
  Text,
  textOf,
  unquoteName,
  vocabulary,
  Word,
} from './tokens.ts';

const TYPE_WORDS = /^(PRECISION|VARYING|WITH|WITHOUT|TIME|ZONE)$/i;

/** What every grammar is built on: names, strings and types. */
export abstract class NameParser extends EmbeddedActionsParser {
  constructor() {
    super(vocabulary, {
      maxLookahead: 1,
      lookaheadStrategy: new LazyLookahead(),
      skipValidations: true,
      errorMessageProvider: syntaxErrors,
    });
  }

  /** Reads all of `tokens` with a rule, and throws the first mistake. */
  protected parseWith<Result>(rule: () => Result, tokens: IToken[]): Result {
    return this.run(rule, tokens, false)[0];
  }

  /** Reads the start of `tokens` with a rule, and also gives how many it took. */
  protected parseStart<Result>(rule: () => Result, tokens: IToken[]): [Result, number] {
    return this.run(rule, tokens, true);
  }

  private run<Result>(rule: () => Result, tokens: IToken[], mayStop: boolean): [Result, number] {
    this.input = tokens;
    const result = rule.call(this);
    const [error] = this.errors;
    if (!error) return [result, tokens.length];
    if (mayStop && error instanceof NotAllInputParsedException) return [result, tokens.indexOf(error.token)];
    const token = error.token.tokenType === EOF ? tokens[tokens.length - 1] : error.token;
    throw new StatementError(error.message, locationOf(token));
  }

  protected isNext(distance: number, ...types: IToken['tokenType'][]): boolean {
    return types.some((type) => tokenMatcher(this.LA(distance), type));
  }

  protected isWord(distance: number, words: RegExp): boolean {
    return words.test(this.LA(distance).image);
  }

  /** Whether these words come next. */
  protected comes(phrase: string): boolean {
    return phrase.split(' ').every((word, index) => this.LA(index + 1).image.toUpperCase() === word);
  }

  /** Takes these words if they come next. What it guards is left out of the recorded grammar, so can have no OR, OPTION or MANY. */
  protected takes(phrase: string): boolean {
    if (this.RECORDING_PHASE || !this.comes(phrase)) return false;
    for (const _ of phrase.split(' ')) this.SKIP_TOKEN();
    return true;
  }

  /** Takes one of these phrases, which must come next. */
  protected oneOf<Phrase extends string>(...phrases: Phrase[]): Phrase {
    return this.ACTION(() => {
      const found = phrases.find((phrase) => this.takes(phrase));
      if (found) return found;
      throw new StatementError(`Expected ${phrases.join(' or ')}.`, locationOf(this.here()));
    });
  }

  /** The next token, or the last one where the statement ends. */
  protected here(): IToken {
    return this.LA(this.LA(1).image ? 1 : 0);
  }

  protected readonly name = this.RULE('name', (): Named => {
    const token = this.CONSUME(Name);
    return { name: unquoteName(token.image), at: locationOf(token) };
  });

  /** A name in a place where a reserved word could mean nothing else. */
  protected readonly label = this.RULE('label', (): Named => {
    const token = this.OR({
      ERR_MSG: 'a name',
      DEF: [{ ALT: () => this.CONSUME(Word) }, { ALT: () => this.CONSUME(Quoted) }],
    });
    return this.ACTION(() => ({ name: unquoteName(token.image), at: locationOf(token) }));
  });

  protected readonly text = this.RULE('text', (): Expression & { kind: 'text' } => {
    const token = this.CONSUME(Text);
    return this.ACTION(() => ({ kind: 'text', value: textOf(token), at: locationOf(token) }));
  });

  protected readonly type = this.RULE('type', (): TypeName => {
    const tokens: IToken[] = [];
    this.SUBRULE(this.typeTokens, { ARGS: [tokens] });
    return this.ACTION(() => typeName(tokens));
  });

  private readonly typeTokens = this.RULE('typeTokens', (tokens: IToken[] = []): void => {
    tokens.push(this.CONSUME(Name));
    this.MANY({
      GATE: () =>
        this.isNext(1, LeftParen) ||
        TYPE_WORDS.test(this.LA(1).image) ||
        (this.isNext(1, LeftBracket) &&
          (this.isNext(2, RightBracket) || (this.isNext(2, Numeral) && this.isNext(3, RightBracket)))),
      DEF: () =>
        this.OR([
          { ALT: () => tokens.push(this.CONSUME(Word)) },
          {
            ALT: () => {
              tokens.push(this.CONSUME(LeftBracket));
              this.OPTION(() => tokens.push(this.CONSUME1(Numeral)));
              tokens.push(this.CONSUME(RightBracket));
            },
          },
          {
            ALT: () => {
              tokens.push(this.CONSUME(LeftParen));
              this.AT_LEAST_ONE(() =>
                this.OR1([
                  { ALT: () => tokens.push(this.CONSUME(Numeral)) },
                  { ALT: () => tokens.push(this.CONSUME(Comma)) },
                  { ALT: () => tokens.push(this.CONSUME(Text)) },
                  { ALT: () => this.SUBRULE(this.typeTokens, { ARGS: [tokens] }) },
                ]),
              );
              tokens.push(this.CONSUME(RightParen));
            },
          },
        ]),
    });
  });
}
