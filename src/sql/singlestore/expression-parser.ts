import type { IOrAlt, IToken, TokenType } from 'chevrotain';
import type { Expression, TypeName } from '../../core/expression.ts';
import { call } from '../build.ts';
import { ExpressionParser } from '../expression-parser.ts';
import type { TokenCursor } from '../token-cursor.ts';
import {
  AtName,
  CastArrow,
  Comma,
  DoubleColon,
  Keyword,
  LeftParen,
  locationOf,
  Multiplicative,
  Name,
  Numeral,
  Other,
  RightParen,
  retyped,
} from '../tokens.ts';
import { variableName } from './mapping.ts';

/** What `::`, `::$` and `::%` are short for. */
const EXTRACTORS: Readonly<Record<string, string>> = {
  '': 'json_extract_json',
  $: 'json_extract_string',
  '%': 'json_extract_double',
};

/** The syntax of SET and WHERE. What it gives still has SingleStore's meanings, for a `Translator`. */
class SingleStoreParser extends ExpressionParser {
  constructor() {
    super();
    this.performSelfAnalysis();
  }

  read(cursor: TokenCursor): Expression {
    const tokens = cursor.tokens.slice(cursor.index);
    if (tokens.length === 0) cursor.fail('an expression');
    const [expression, length] = this.parseStart(this.expression, tokens.map(asOperator));
    cursor.index += length;
    return expression;
  }

  protected override dialectOperands(): IOrAlt<Expression>[] {
    return [{ ALT: () => this.SUBRULE(this.variable) }, { ALT: () => this.SUBRULE(this.mySqlCast) }];
  }

  protected override dialectSuffixes(operand: Expression): IOrAlt<Expression>[] {
    const ARGS: [Expression] = [operand];
    return [{ ALT: () => this.SUBRULE(this.member, { ARGS }) }, { ALT: () => this.SUBRULE(this.arrowCast, { ARGS }) }];
  }

  private readonly variable = this.RULE('variable', (): Expression => {
    const token = this.CONSUME(AtName);
    return this.ACTION(() => ({ kind: 'name', name: variableName(token.image), at: locationOf(token) }));
  });

  private readonly member = this.RULE('member', (operand: Expression): Expression => {
    const at = locationOf(this.CONSUME(DoubleColon));
    const mark = this.OR([
      { GATE: () => this.isWord(1, /^\$$/), ALT: () => this.CONSUME(Other).image },
      { GATE: () => this.isWord(1, /^%$/), ALT: () => this.CONSUME(Multiplicative).image },
      { ALT: () => '' },
    ]);
    const key = this.SUBRULE(this.label);
    return this.ACTION(() => call(EXTRACTORS[mark], at, operand, { kind: 'text', value: key.name, at }));
  });

  private readonly arrowCast = this.RULE('arrowCast', (operand: Expression): Expression => {
    const token = this.CONSUME(CastArrow);
    const type = this.SUBRULE(this.mySqlType);
    return { kind: 'cast', operand, type, lenient: token.image === '!:>', at: locationOf(token) };
  });

  private readonly mySqlCast = this.RULE('mySqlCast', (): Expression => {
    const at = locationOf(this.CONSUME(Keyword.CAST));
    this.CONSUME(LeftParen);
    const operand = this.SUBRULE(this.expression);
    this.CONSUME(Keyword.AS);
    const type = this.SUBRULE(this.mySqlType);
    this.CONSUME(RightParen);
    return { kind: 'cast', operand, type, lenient: false, at };
  });

  /** Gives the type in upper case, as in `DECIMAL(10,2)` and `INT UNSIGNED`. */
  private readonly mySqlType = this.RULE('mySqlType', (): TypeName => {
    let sql = this.CONSUME(Name).image;
    this.OPTION(() => {
      const sizes: string[] = [];
      this.CONSUME(LeftParen);
      this.AT_LEAST_ONE_SEP({ SEP: Comma, DEF: () => sizes.push(this.CONSUME(Numeral).image) });
      this.CONSUME(RightParen);
      sql += `(${sizes})`;
    });
    this.OPTION1({
      GATE: () => this.isWord(1, /^(UNSIGNED|INT|INTEGER)$/i),
      DEF: () => {
        sql += ` ${this.CONSUME1(Name).image}`;
      },
    });
    return { sql: sql.toUpperCase() };
  });
}

/** MySQL's other spellings of operators, which the grammar takes at the precedence of ours. */
const OPERATORS = new Map<string, readonly [TokenType, string]>([
  ['&&', [Keyword.AND, 'AND']],
  ['DIV', [Multiplicative, 'DIV']],
  ['MOD', [Multiplicative, '%']],
]);

function asOperator(token: IToken, index: number, tokens: readonly IToken[]): IToken {
  const operator = OPERATORS.get(token.image.toUpperCase());
  // Where no operand has just ended, MOD is the function.
  const followsOperand =
    index > 0 &&
    /[\w\u00a1-\uffff'"`)]$/.test(tokens[index - 1].image) &&
    !/^(AND|OR|NOT|WHEN|THEN|ELSE)$/i.test(tokens[index - 1].image);
  return operator && followsOperand ? retyped({ ...token, image: operator[1] }, operator[0]) : token;
}

let parser: SingleStoreParser | undefined;

/** Only a statement with SET or WHERE pays for building the grammar. */
export function readExpression(cursor: TokenCursor): Expression {
  parser ??= new SingleStoreParser();
  return parser.read(cursor);
}
