import { EmbeddedActionsParser, type IToken, type ParserMethod, tokenMatcher } from 'chevrotain';
import { type Location, StatementError } from '../core/errors.ts';
import type { Argument, Expression, Named, TypeName } from '../core/expression.ts';
import type { PathStep } from '../core/field.ts';
import { quoteText } from '../core/sql-text.ts';
import { binary, call, firstSteps, form, indexStep, listForm, namedCall, typeName } from './build.ts';
import { syntaxErrors } from './syntax-errors.ts';
import {
  Colon,
  Comma,
  Dot,
  Keyword,
  LeftBrace,
  LeftBracket,
  LeftParen,
  locationOf,
  Name,
  NamedArgument,
  Numeral,
  Quoted,
  RightBrace,
  RightBracket,
  RightParen,
  Selector,
  Text,
  textOf,
  unquoteName,
  vocabulary,
  Word,
} from './tokens.ts';

const TRIMMED_ENDS = /^(BOTH|LEADING|TRAILING)$/i;
const TYPE_WORDS = /^(PRECISION|VARYING|WITH|WITHOUT|TIME|ZONE)$/i;
const INTERVAL_UNITS = /^(MILLENNIUM|CENTURY|DECADE|YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|(MILLI|MICRO)?SECOND)S?$/i;

/** The grammar of what operators work on: constants, fields, calls, casts and the like. */
export abstract class OperandParser extends EmbeddedActionsParser {
  protected abstract readonly expression: ParserMethod<[], Expression>;
  /** An expression with no comparison or logic at its top. */
  protected abstract readonly term: ParserMethod<[], Expression>;

  constructor() {
    super(vocabulary, { maxLookahead: 1, skipValidations: true, errorMessageProvider: syntaxErrors });
  }

  protected isNext(distance: number, ...types: IToken['tokenType'][]): boolean {
    return types.some((type) => tokenMatcher(this.LA(distance), type));
  }

  private isWord(distance: number, words: RegExp): boolean {
    return words.test(this.LA(distance).image);
  }

  protected refuseSubquery(at: Location): void {
    if (this.isNext(1, Keyword.SELECT, Keyword.FROM)) throw new StatementError('A pipeline cannot use a subquery.', at);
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

  protected readonly expressions = this.RULE('expressions', (): Expression[] => {
    const items: Expression[] = [];
    this.MANY_SEP({ SEP: Comma, DEF: () => items.push(this.SUBRULE(this.expression)) });
    return items;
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

  protected readonly operand = this.RULE('operand', (): Expression => {
    const constant = (token: IToken): Expression => ({
      kind: 'constant',
      sql: token.image.toUpperCase(),
      at: locationOf(token),
    });
    return this.OR({
      ERR_MSG: 'an expression',
      DEF: [
        { ALT: () => this.SUBRULE(this.selector) },
        { ALT: () => this.SUBRULE(this.text) },
        { ALT: () => constant(this.CONSUME(Numeral)) },
        { ALT: () => constant(this.CONSUME(Keyword.NULL)) },
        { ALT: () => constant(this.CONSUME(Keyword.TRUE)) },
        { ALT: () => constant(this.CONSUME(Keyword.FALSE)) },
        { ALT: () => this.SUBRULE(this.parenthesised) },
        { ALT: () => this.SUBRULE(this.cast) },
        { ALT: () => this.SUBRULE(this.choice) },
        { ALT: () => this.SUBRULE(this.struct) },
        { GATE: () => this.isNext(1, LeftBracket) || this.isNext(2, LeftBracket), ALT: () => this.SUBRULE(this.list) },
        { GATE: () => this.isNext(2, Text, Numeral, LeftParen, Selector), ALT: () => this.SUBRULE(this.interval) },
        { GATE: () => this.isNext(4, Keyword.FROM), ALT: () => this.SUBRULE(this.datePart) },
        {
          GATE: () => this.isWord(1, /^trim$/i) && this.isNext(2, LeftParen) && this.isWord(3, TRIMMED_ENDS),
          ALT: () => this.SUBRULE(this.trim),
        },
        { GATE: () => this.isNext(2, LeftParen), ALT: () => this.SUBRULE(this.call) },
        {
          GATE: () => this.isNext(2, Text),
          ALT: () => {
            const type = this.SUBRULE(this.type);
            const operand = this.SUBRULE1(this.text);
            return { kind: 'cast', operand, type, lenient: false, at: operand.at };
          },
        },
        { ALT: () => ({ kind: 'name', ...this.SUBRULE(this.name) }) },
      ],
    });
  });

  protected readonly text = this.RULE('text', (): Expression & { kind: 'text' } => {
    const token = this.CONSUME(Text);
    return this.ACTION(() => ({ kind: 'text', value: textOf(token), at: locationOf(token) }));
  });

  private readonly selector = this.RULE('selector', (): Expression => {
    const token = this.CONSUME(Selector);
    const steps: PathStep[] = [];
    this.MANY({
      GATE: () =>
        this.isNext(1, Dot) ||
        this.isNext(2, RightBracket) ||
        (this.isNext(2, Numeral) && this.isNext(3, RightBracket)),
      DEF: () =>
        this.OR([
          {
            ALT: () => {
              this.CONSUME(Dot);
              steps.push({ kind: 'name', name: this.SUBRULE(this.label).name });
            },
          },
          {
            ALT: () => {
              this.CONSUME(LeftBracket);
              const index = this.OPTION(() => this.CONSUME(Numeral));
              this.CONSUME(RightBracket);
              this.ACTION(() => steps.push(index ? indexStep(index.image, index) : { kind: 'each' }));
            },
          },
        ]),
    });
    return this.ACTION(() => {
      // A computed index or a slice works on the array, not on its text.
      if (this.isNext(1, LeftBracket)) steps.push({ kind: 'each' });
      return { kind: 'selector', path: [...firstSteps(token), ...steps], at: locationOf(token) };
    });
  });

  private readonly parenthesised = this.RULE('parenthesised', (): Expression => {
    const at = locationOf(this.CONSUME(LeftParen));
    this.ACTION(() => this.refuseSubquery(at));
    const inner = this.SUBRULE(this.expression);
    this.CONSUME(RightParen);
    return inner;
  });

  private readonly cast = this.RULE('cast', (): Expression => {
    const token = this.OR([{ ALT: () => this.CONSUME(Keyword.CAST) }, { ALT: () => this.CONSUME(Keyword.TRY_CAST) }]);
    this.CONSUME(LeftParen);
    const operand = this.SUBRULE(this.expression);
    this.CONSUME(Keyword.AS);
    const type = this.SUBRULE(this.type);
    this.CONSUME(RightParen);
    return { kind: 'cast', operand, type, lenient: token.tokenType === Keyword.TRY_CAST, at: locationOf(token) };
  });

  private readonly choice = this.RULE('choice', (): Expression => {
    const at = locationOf(this.CONSUME(Keyword.CASE));
    const subject = this.OPTION(() => this.SUBRULE(this.expression));
    const branches: { when: Expression; result: Expression }[] = [];
    this.AT_LEAST_ONE(() => {
      this.CONSUME(Keyword.WHEN);
      const test = this.SUBRULE1(this.expression);
      this.CONSUME(Keyword.THEN);
      branches.push({
        when: subject ? binary('=', subject, test, test.at) : test,
        result: this.SUBRULE2(this.expression),
      });
    });
    const otherwise = this.OPTION1(() => {
      this.CONSUME(Keyword.ELSE);
      return this.SUBRULE3(this.expression);
    });
    this.CONSUME(Keyword.END);
    return { kind: 'case', branches, otherwise, at };
  });

  private readonly list = this.RULE('list', (): Expression => {
    this.OPTION(() => this.CONSUME(Keyword.ARRAY));
    const at = locationOf(this.CONSUME(LeftBracket));
    const items = this.SUBRULE(this.expressions);
    this.CONSUME(RightBracket);
    return this.ACTION(() => call('list_value', at, ...items));
  });

  private readonly struct = this.RULE('struct', (): Expression => {
    const at = locationOf(this.CONSUME(LeftBrace));
    const labels: string[] = [];
    const items: Expression[] = [];
    this.AT_LEAST_ONE_SEP({
      SEP: Comma,
      DEF: () => {
        const key = this.OR([
          { ALT: () => this.SUBRULE(this.text).value },
          { ALT: () => this.SUBRULE(this.label).name },
        ]);
        this.CONSUME(Colon);
        this.ACTION(() => labels.push(`${quoteText(key)}: `));
        items.push(this.SUBRULE(this.expression));
      },
    });
    this.CONSUME(RightBrace);
    return listForm(at, '{', items, '}', labels);
  });

  private readonly interval = this.RULE('interval', (): Expression => {
    const at = locationOf(this.CONSUME(Keyword.INTERVAL));
    const amount = this.SUBRULE(this.operand);
    const unit = this.OPTION({ GATE: () => INTERVAL_UNITS.test(this.LA(1).image), DEF: () => this.CONSUME(Word) });
    const cast = (sql: string): Expression => ({ kind: 'cast', operand: amount, type: { sql }, lenient: false, at });
    return this.ACTION(() =>
      unit ? form(at, ['(', ` * INTERVAL 1 ${unit.image.toUpperCase()})`], cast('BIGINT')) : cast('INTERVAL'),
    );
  });

  private readonly datePart = this.RULE('datePart', (): Expression => {
    const at = locationOf(this.CONSUME(Keyword.EXTRACT));
    this.CONSUME(LeftParen);
    const part = this.SUBRULE(this.label);
    this.CONSUME(Keyword.FROM);
    const value = this.SUBRULE(this.expression);
    this.CONSUME(RightParen);
    return call('date_part', at, { kind: 'text', value: part.name, at }, value);
  });

  /** TRIM(BOTH | LEADING | TRAILING [characters] FROM text) */
  private readonly trim = this.RULE('trim', (): Expression => {
    const at = locationOf(this.CONSUME(Name));
    this.CONSUME(LeftParen);
    const ends = this.CONSUME1(Name).image.toLowerCase();
    const characters = this.OPTION(() => this.SUBRULE(this.term));
    this.CONSUME(Keyword.FROM);
    const text = this.SUBRULE(this.expression);
    this.CONSUME(RightParen);
    return call({ leading: 'ltrim', trailing: 'rtrim' }[ends] ?? 'trim', at, text, ...(characters ? [characters] : []));
  });

  private readonly call = this.RULE('call', (): Expression => {
    const { name, at } = this.SUBRULE(this.name);
    const args: Argument[] = [];
    this.CONSUME(LeftParen);
    this.MANY_SEP({
      SEP: Comma,
      DEF: () => {
        args.push(this.SUBRULE(this.argument));
        // SUBSTRING(text FROM start FOR length)
        this.MANY({
          GATE: () => /^substr(ing)?$/i.test(name) && this.isNext(1, args.length === 1 ? Keyword.FROM : Keyword.FOR),
          DEF: () => {
            this.CONSUME(Word);
            args.push({ value: this.SUBRULE(this.term) });
          },
        });
      },
    });
    this.CONSUME(RightParen);
    return this.ACTION(() => {
      if (this.isWord(1, /^over$/i))
        throw new StatementError('A pipeline works on one record at a time, so it cannot use a window.', at);
      return namedCall(name.toLowerCase(), args, at);
    });
  });

  private readonly argument = this.RULE('argument', (): Argument => {
    const name = this.OPTION({
      GATE: () => this.isNext(2, NamedArgument),
      DEF: () => {
        const label = this.SUBRULE(this.label);
        this.CONSUME(NamedArgument);
        return label.name;
      },
    });
    return {
      name,
      value: this.OR({
        ERR_MSG: 'an expression',
        DEF: [{ ALT: () => this.SUBRULE(this.lambda) }, { ALT: () => this.SUBRULE(this.expression) }],
      }),
    };
  });

  private readonly lambda = this.RULE('lambda', (): Expression => {
    const at = locationOf(this.CONSUME(Keyword.LAMBDA));
    const parameters: string[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: Comma, DEF: () => parameters.push(this.SUBRULE(this.name).name) });
    this.CONSUME(Colon);
    return { kind: 'lambda', parameters, body: this.SUBRULE(this.expression), at };
  });
}
