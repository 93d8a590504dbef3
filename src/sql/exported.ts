import { writeName } from '../core/sql-text.ts';
import { maskSecrets } from './secrets.ts';
import type { StatementOfKind } from './statement.ts';
import { Dot, endOf, tokenize, unquoteName } from './tokens.ts';

/** A stored definition as it is shown: under the name that the pipeline has now, and without its secrets. */
export function exported({ text, pipeline, backfill }: StatementOfKind<'create-pipeline'>, name: string): string {
  if (backfill) return `${backfill.text};`;
  const tokens = tokenize(text);
  const { line, column } = pipeline.at;
  const first = tokens.findIndex(({ startLine, startColumn }) => startLine === line && startColumn === column);
  const written = tokens[tokens[first + 1].tokenType === Dot ? first + 2 : first];
  const current = unquoteName(written.image) === name ? written.image : writeName(name);
  return `${maskSecrets(text.slice(0, written.startOffset) + current + text.slice(endOf(written)))};`;
}
