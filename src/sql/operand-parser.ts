import type { IOrAlt, IToken } from 'chevrotain';
import { type Location, StatementError } from '../core/errors.ts';
import type { Expression } from '../core/expression.ts';
import type { PathStep } from '../core/field.ts';
import { quoteText } from '../core/sql-text.ts';
import { binary, call, firstSteps, form, indexStep, listForm } from './build.ts';
import { CallParser } from './call-parser.ts';
import {
  AtName,
  Colon,
  Comma,
  Dot,
  Keyword,
  LeftBrace,
  LeftBracket,
  LeftParen,
  locationOf,
  Name,
  Numeral,
  RightBrace,
  RightBracket,
  RightParen,
  Selector,
  Text,
  Word,
} from './tokens.ts';

const TRIMMED_ENDS = /^(BOTH|LEADING|TRAILING)$/i;
const INTERVAL_UNITS = /^(MILLENNIUM|CENTURY|DECADE|YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|(MILLI|MICRO)?SECOND)S?$/i;

/** The grammar of what operators work on: constants, fields, lists, CASE and the like. */
export abstract class OperandParser extends CallParser {
  /** A dialect's own operands, which are tried first. Each alternative is one SUBRULE. */
  protected dialectOperands(): IOrAlt<Expression>[] {
    return [];
  }

  protected refuseSubquery(at: Location): void {
    if (this.isNext(1, Keyword.SELECT, Keyword.FROM)) throw new StatementError('A pipeline cannot use a subquery.', at);
  }

  protected readonly expressions = this.RULE('expressions', (): Expression[] => {
    const items: Expression[] = [];
    this.MANY_SEP({ SEP: Comma, DEF: () => items.push(this.SUBRULE(this.expression)) });
    return items;
  });

  protected readonly operand = this.RULE('operand', (): Expression => {
    const constant = (token: IToken): Expression => ({
      kind: 'constant',
      sql: token.image.toUpperCase(),
      at: locationOf(token),
    });
    return this.OR<Expression>({
      ERR_MSG: 'an expression',
      DEF: [
        ...this.dialectOperands(),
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
        {
          GATE: () => this.isNext(2, Text, Numeral, LeftParen, Selector, AtName),
          ALT: () => this.SUBRULE(this.interval),
        },
        { GATE: () => this.isNext(4, Keyword.FROM), ALT: () => this.SUBRULE(this.datePart) },
        {
          GATE: () => this.isWord(1, /^trim$/i) && this.isNext(2, LeftParen) && this.isWord(3, TRIMMED_ENDS),
          ALT: () => this.SUBRULE(this.trim),
        },
        { GATE: () => this.isArrayCast(), ALT: () => this.SUBRULE(this.arrayCast) },
        { GATE: () => this.isNext(2, LeftParen), ALT: () => this.SUBRULE(this.call) },
        {
          GATE: () => this.isNext(2, Text),
          ALT: () => {
            const type = this.SUBRULE(this.type);
            const operand = this.SUBRULE1(this.text);
            return { kind: 'cast', operand, type, lenient: false, at: operand.at };
          },
        },
        {
          GATE: () => this.isWord(1, /^default$/i),
          ALT: () => ({ kind: 'default', at: locationOf(this.CONSUME(Name)) }),
        },
        { ALT: () => ({ kind: 'name', ...this.SUBRULE(this.name) }) },
      ],
    });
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
}
