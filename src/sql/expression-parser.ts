import type { IOrAlt, ParserMethod, TokenType } from 'chevrotain';
import type { Expression } from '../core/expression.ts';
import { quoteName } from '../core/sql-text.ts';
import { among, binary, call, form, negatedIf } from './build.ts';
import { OperandParser } from './operand-parser.ts';
import {
  Additive,
  Colon,
  Comparison,
  Dot,
  DoubleColon,
  Keyword,
  LeftBracket,
  LeftParen,
  locationOf,
  Multiplicative,
  OtherOperator,
  Power,
  RightBracket,
  RightParen,
} from './tokens.ts';

type Rule = ParserMethod<[], Expression>;

/** The grammar of operators, from the loosest to the tightest, with DuckDB's precedence. */
export abstract class ExpressionParser extends OperandParser {
  /** A dialect's own suffixes, which bind as tightly as `::` and are tried first. Each alternative is one SUBRULE. */
  protected dialectSuffixes(_operand: Expression): IOrAlt<Expression>[] {
    return [];
  }

  private leftToRight(name: string, operator: TokenType, next: () => Rule): Rule {
    return this.RULE(name, (): Expression => {
      let left = this.SUBRULE(next());
      this.MANY(() => {
        const token = this.CONSUME(operator);
        left = binary(token.image.toUpperCase(), left, this.SUBRULE1(next()), locationOf(token));
      });
      return left;
    });
  }

  protected readonly expression: Rule = this.leftToRight('expression', Keyword.OR, () => this.conjunction);

  private readonly conjunction = this.leftToRight('conjunction', Keyword.AND, () => this.negation);

  private readonly negation: Rule = this.RULE('negation', (): Expression => {
    let negations = 0;
    this.MANY(() => {
      this.CONSUME(Keyword.NOT);
      negations++;
    });
    let result = this.SUBRULE(this.comparison);
    this.MANY1(() => {
      result = this.SUBRULE(this.is, { ARGS: [result] });
    });
    return negatedIf(negations % 2 === 1, result);
  });

  private readonly is = this.RULE('is', (left: Expression): Expression => {
    const at = locationOf(this.CONSUME(Keyword.IS));
    const negated = this.OPTION(() => this.CONSUME(Keyword.NOT)) !== undefined;
    const sameAs = (sql: string): Expression =>
      negatedIf(true, binary('IS DISTINCT FROM', left, { kind: 'constant', sql, at }, at));
    const test = this.OR([
      { ALT: () => this.CONSUME(Keyword.NULL) && form(at, ['(', ' IS NULL)'], left) },
      { ALT: () => this.CONSUME(Keyword.TRUE) && sameAs('TRUE') },
      { ALT: () => this.CONSUME(Keyword.FALSE) && sameAs('FALSE') },
      {
        ALT: () => {
          this.CONSUME(Keyword.DISTINCT);
          this.CONSUME(Keyword.FROM);
          return binary('IS DISTINCT FROM', left, this.SUBRULE(this.comparison), at);
        },
      },
    ]);
    return negatedIf(negated, test);
  });

  private readonly comparison = this.leftToRight('comparison', Comparison, () => this.membership);

  private readonly membership: Rule = this.RULE('membership', (): Expression => {
    const left = this.SUBRULE(this.term);
    const tested = this.OPTION(() => {
      const negated = this.OPTION1(() => this.CONSUME(Keyword.NOT)) !== undefined;
      const ARGS: [Expression] = [left];
      const test = this.OR([
        { ALT: () => this.SUBRULE(this.between, { ARGS }) },
        { ALT: () => this.SUBRULE(this.among, { ARGS }) },
        { ALT: () => this.SUBRULE(this.like, { ARGS }) },
      ]);
      return negatedIf(negated, test);
    });
    return tested ?? left;
  });

  private readonly between = this.RULE('between', (left: Expression): Expression => {
    const at = locationOf(this.CONSUME(Keyword.BETWEEN));
    const low = this.SUBRULE(this.term);
    this.CONSUME(Keyword.AND);
    return binary('AND', binary('>=', left, low, at), binary('<=', left, this.SUBRULE1(this.term), at), at);
  });

  private readonly among = this.RULE('among', (operand: Expression): Expression => {
    const at = locationOf(this.CONSUME(Keyword.IN));
    return this.OR<Expression>([
      {
        ALT: () => {
          this.CONSUME(LeftParen);
          this.ACTION(() => this.refuseSubquery(at));
          const items = this.SUBRULE(this.expressions);
          this.CONSUME(RightParen);
          return { kind: 'in', operand, items, at };
        },
      },
      { ALT: () => among(operand, this.SUBRULE(this.term), at) },
    ]);
  });

  private readonly like = this.RULE('like', (left: Expression): Expression => {
    const token = this.OR([
      { ALT: () => this.CONSUME(Keyword.LIKE) },
      { ALT: () => this.CONSUME(Keyword.ILIKE) },
      { ALT: () => this.CONSUME(Keyword.GLOB) },
      { ALT: () => this.CONSUME(Keyword.SIMILAR) && this.CONSUME(Keyword.TO) },
    ]);
    const pattern = this.SUBRULE(this.term);
    const escaped = this.OPTION(() => this.CONSUME(Keyword.ESCAPE) && this.SUBRULE1(this.term));
    return this.ACTION(() => {
      const operator = token.tokenType === Keyword.TO ? ' SIMILAR TO ' : ` ${token.image.toUpperCase()} `;
      const at = locationOf(token);
      return escaped
        ? form(at, ['(', operator, ' ESCAPE ', ')'], left, pattern, escaped)
        : form(at, ['(', operator, ')'], left, pattern);
    });
  });

  protected readonly term: Rule = this.leftToRight('term', OtherOperator, () => this.sum);

  private readonly sum = this.leftToRight('sum', Additive, () => this.product);

  private readonly product = this.leftToRight('product', Multiplicative, () => this.power);

  private readonly power = this.leftToRight('power', Power, () => this.signed);

  private readonly signed: Rule = this.RULE(
    'signed',
    (): Expression =>
      this.OR<Expression>({
        ERR_MSG: 'an expression',
        DEF: [
          {
            ALT: () => {
              const sign = this.CONSUME(Additive);
              const operand = this.SUBRULE(this.signed);
              const at = locationOf(sign);
              if (operand.kind === 'constant' && /^[\d.]/.test(operand.sql))
                return { kind: 'constant', sql: sign.image + operand.sql, at };
              return { kind: 'unary', operator: sign.image as '+' | '-', operand, at };
            },
          },
          {
            ALT: () => {
              let result = this.SUBRULE(this.operand);
              this.MANY({
                GATE: () => !this.isNext(1, Keyword.AT) || this.isNext(2, Keyword.TIME),
                DEF: () => {
                  result = this.SUBRULE(this.suffix, { ARGS: [result] });
                },
              });
              return result;
            },
          },
        ],
      }),
  );

  private readonly suffix = this.RULE(
    'suffix',
    (operand: Expression): Expression =>
      this.OR<Expression>([
        ...this.dialectSuffixes(operand),
        {
          ALT: () => {
            const at = locationOf(this.CONSUME(DoubleColon));
            return { kind: 'cast', operand, type: this.SUBRULE(this.type), lenient: false, at };
          },
        },
        {
          ALT: () => {
            const at = locationOf(this.CONSUME(LeftBracket));
            const first = this.OPTION(() => this.SUBRULE(this.expression));
            const colon = this.OPTION1(() => this.CONSUME(Colon));
            const last = this.OPTION2(() => this.SUBRULE1(this.expression));
            this.CONSUME(RightBracket);
            if (first && !colon && !last) return form(at, ['(', ')[', ']'], operand, first);
            const bound = (sql: string): Expression => ({ kind: 'constant', sql, at });
            return form(at, ['(', ')[', ':', ']'], operand, first ?? bound('1'), last ?? bound('-1'));
          },
        },
        {
          ALT: () => {
            this.CONSUME(Dot);
            const { name, at } = this.SUBRULE(this.label);
            return this.ACTION(() => ({ ...form(at, ['(', `).${quoteName(name)}`], operand), member: name }));
          },
        },
        {
          ALT: () => {
            this.CONSUME(Keyword.COLLATE);
            const { name, at } = this.SUBRULE(this.name);
            return this.ACTION(() => form(at, ['(', ` COLLATE ${quoteName(name)})`], operand));
          },
        },
        {
          ALT: () => {
            const at = locationOf(this.CONSUME(Keyword.AT));
            this.CONSUME(Keyword.TIME);
            this.CONSUME(Keyword.ZONE);
            return call('timezone', at, this.SUBRULE(this.operand), operand);
          },
        },
      ]),
  );
}
