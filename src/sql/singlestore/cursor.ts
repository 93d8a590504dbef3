import { StatementError } from '../../core/errors.ts';
import type { Expression, Named } from '../../core/expression.ts';
import { TokenCursor } from '../token-cursor.ts';
import { Numeral, Quoted, Text, textOf, unquoteName, Word } from '../tokens.ts';

export type Literal = Expression & { readonly kind: 'text' };

/** Reads the values of SingleStore's clauses. */
export class Cursor extends TokenCursor {
  string(): Literal {
    const { at } = this;
    return { kind: 'text', value: textOf(this.consume(Text, 'a string in quotes')), at };
  }

  count(): number {
    const { at } = this;
    const count = Number(this.consume(Numeral, 'a whole number').image);
    if (!Number.isSafeInteger(count)) throw new StatementError('Expected a whole number.', at);
    return count;
  }

  /** A name in a place where a reserved word could mean nothing else. */
  label(): Named {
    const { at } = this;
    return { name: unquoteName(this.consume(this.is(Quoted) ? Quoted : Word, 'a name').image), at };
  }

  /** A column, less any table before it. */
  column(): Named {
    const name = this.label();
    return this.take('.') ? this.column() : name;
  }
}
