import type { IToken } from 'chevrotain';
import type { UnplacedStatement } from './statement.ts';

/** A vendor's statements, which are known by their syntax. */
export interface Dialect {
  /** Gives undefined for a statement that is not in this dialect. `text` is that of the tokens. */
  parse(tokens: IToken[], text: string): UnplacedStatement | undefined;
}
