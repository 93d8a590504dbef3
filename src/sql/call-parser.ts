import type { ParserMethod } from 'chevrotain';
import { StatementError } from '../core/errors.ts';
import type { Argument, Expression } from '../core/expression.ts';
import { call, namedCall, typeName } from './build.ts';
import { NameParser } from './name-parser.ts';
import {
  Colon,
  Comma,
  Keyword,
  LeftBracket,
  LeftParen,
  locationOf,
  Name,
  NamedArgument,
  RightBracket,
  RightParen,
  Word,
} from './tokens.ts';

/** The grammar of calls, and of the casts and special forms that look like them. */
export abstract class CallParser extends NameParser {
  protected abstract readonly expression: ParserMethod<[], Expression>;
  /** An expression with no comparison or logic at its top. */
  protected abstract readonly term: ParserMethod<[], Expression>;

  /** `INT[](value)` */
  protected readonly arrayCast = this.RULE('arrayCast', (): Expression => {
    const tokens = [this.CONSUME(Name)];
    this.AT_LEAST_ONE(() => tokens.push(this.CONSUME(LeftBracket), this.CONSUME(RightBracket)));
    this.CONSUME(LeftParen);
    const operand = this.SUBRULE(this.expression);
    this.CONSUME(RightParen);
    return this.ACTION(() => ({
      kind: 'cast',
      operand,
      type: typeName(tokens),
      lenient: false,
      at: locationOf(tokens[0]),
    }));
  });

  protected isArrayCast(): boolean {
    let distance = 2;
    while (this.isNext(distance, LeftBracket) && this.isNext(distance + 1, RightBracket)) distance += 2;
    return distance > 2 && this.isNext(distance, LeftParen);
  }

  protected readonly cast = this.RULE('cast', (): Expression => {
    const token = this.OR([{ ALT: () => this.CONSUME(Keyword.CAST) }, { ALT: () => this.CONSUME(Keyword.TRY_CAST) }]);
    this.CONSUME(LeftParen);
    const operand = this.SUBRULE(this.expression);
    this.CONSUME(Keyword.AS);
    const type = this.SUBRULE(this.type);
    this.CONSUME(RightParen);
    return { kind: 'cast', operand, type, lenient: token.tokenType === Keyword.TRY_CAST, at: locationOf(token) };
  });

  protected readonly datePart = this.RULE('datePart', (): Expression => {
    const at = locationOf(this.CONSUME(Keyword.EXTRACT));
    this.CONSUME(LeftParen);
    const part = this.SUBRULE(this.label);
    this.CONSUME(Keyword.FROM);
    const value = this.SUBRULE(this.expression);
    this.CONSUME(RightParen);
    return call('date_part', at, { kind: 'text', value: part.name, at }, value);
  });

  /** TRIM(BOTH | LEADING | TRAILING [characters] FROM text) */
  protected readonly trim = this.RULE('trim', (): Expression => {
    const at = locationOf(this.CONSUME(Name));
    this.CONSUME(LeftParen);
    const ends = this.CONSUME1(Name).image.toLowerCase();
    const characters = this.OPTION(() => this.SUBRULE(this.term));
    this.CONSUME(Keyword.FROM);
    const text = this.SUBRULE(this.expression);
    this.CONSUME(RightParen);
    return call({ leading: 'ltrim', trailing: 'rtrim' }[ends] ?? 'trim', at, text, ...(characters ? [characters] : []));
  });

  protected readonly call = this.RULE('call', (): Expression => {
    const { name, at } = this.SUBRULE(this.name);
    const args: Argument[] = [];
    this.CONSUME(LeftParen);
    const isDistinct = this.takes('DISTINCT');
    if (/^count$/i.test(name)) this.takes('*');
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
    const orderBy = this.takes('ORDER BY') ? this.SUBRULE(this.expression) : undefined;
    const isDescending = orderBy && !this.takes('ASC') && this.takes('DESC');
    this.CONSUME(RightParen);
    const filter = this.comes('FILTER (') && this.takes('FILTER') ? this.SUBRULE(this.filter) : undefined;
    return this.ACTION(() => {
      if (this.isWord(1, /^over$/i))
        throw new StatementError('A pipeline works on one record at a time, so it cannot use a window.', at);
      if (!isDistinct && !orderBy && !filter) return namedCall(name.toLowerCase(), args, at);
      const aggregation = { isDistinct, orderBy, isDescending, filter };
      return { kind: 'call', name: name.toLowerCase(), args, aggregation, at };
    });
  });

  private readonly filter = this.RULE('filter', (): Expression => {
    this.CONSUME(LeftParen);
    this.takes('WHERE');
    const test = this.SUBRULE(this.expression);
    this.CONSUME(RightParen);
    return test;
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
