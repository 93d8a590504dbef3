import { PenstockError, StatementError } from '../../core/errors.ts';
import type { Expression, IntoBlock } from '../../core/expression.ts';
import type { ScriptParser } from '../../sql/script.ts';

const OPENING = 'CREATE PIPELINE p SOURCE s EXTRACT FORMAT f';

/** Parses the pieces of SQL in a graph. Each gets lines of its own, by which a later mistake is traced to it. */
export class Texts {
  private readonly parser: ScriptParser;
  /** What the user wrote, for each line. */
  private readonly lines: string[] = [''];

  constructor(parser: ScriptParser) {
    this.parser = parser;
  }

  /** `written` is how messages show it. */
  block(text: string, written: string): IntoBlock {
    const gap = '\n'.repeat(this.lines.length);
    this.lines.push(...text.split('\n').map(() => written));
    const [statement, ...others] = this.parser.parse(OPENING + gap + text);
    if (others.length > 0 || statement.kind !== 'create-pipeline' || statement.spec.into.length > 1)
      throw new PenstockError(`In ${written}: there is more here than it takes.`);
    return statement.spec.into[0];
  }

  expression(text: string, written: string): Expression {
    const { items, table: _, at: __, ...clauses } = this.block(`INTO t SELECT ${text}`, written);
    if (items.length > 1 || items[0].alias || Object.values(clauses).some(Boolean))
      throw new PenstockError(`In ${written}: this must be one expression.`);
    return items[0].expression;
  }

  /** An error that names the piece that it is about, in place of a line. */
  explain(error: unknown): unknown {
    if (!(error instanceof StatementError)) return error;
    const written = this.lines[error.at.line - 1];
    return new PenstockError(written ? `In ${written}: ${error.message}` : error.message);
  }
}
