import type { IToken } from 'chevrotain';
import type { Expression } from '../../core/expression.ts';
import { ExpressionParser } from '../expression-parser.ts';
import { Comma, Keyword, Multiplicative } from '../tokens.ts';
import type { Selection } from './statement.ts';

/** The grammar of a COPY's SELECT, less its FROM clause. */
export class SelectParser extends ExpressionParser {
  constructor() {
    super();
    this.performSelfAnalysis();
  }

  parse(tokens: IToken[]): Omit<Selection, 'written'> {
    return this.parseWith(this.selection, tokens);
  }

  private readonly selection = this.RULE('selection', (): Omit<Selection, 'written'> => {
    const items: Selection['items'][number][] = [];
    this.CONSUME(Keyword.SELECT);
    this.AT_LEAST_ONE_SEP({ ERR_MSG: 'an expression', SEP: Comma, DEF: () => items.push(this.SUBRULE(this.item)) });
    return { items, where: this.OPTION(() => this.CONSUME(Keyword.WHERE) && this.SUBRULE(this.expression)) };
  });

  /** Values fill columns by position, so an alias means nothing. */
  private readonly item = this.RULE('item', (): Expression | '*' =>
    this.OR<Expression | '*'>({
      ERR_MSG: 'an expression',
      DEF: [
        { GATE: () => this.LA(1).image === '*', ALT: () => this.CONSUME(Multiplicative) && '*' },
        {
          ALT: () => {
            const expression = this.SUBRULE(this.expression);
            this.OPTION(() => this.CONSUME(Keyword.AS) && this.SUBRULE(this.label));
            this.OPTION1(() => this.SUBRULE(this.name));
            return expression;
          },
        },
      ],
    }),
  );
}
