import { quoteName, quoteText } from '../../src/core/sql-text.ts';
import type { TableName } from '../../src/core/target.ts';
import type { TextLengths } from '../../src/core/text-lengths.ts';

// DuckDB gives a table no lasting identity and forgets the n of VARCHAR(n). A comment lives and dies
// with its table or column, and follows a rename, so both facts are kept at the end of one.
const MARK = /\s*\[penstock: ([^\]]*)\]$/;

export function qualified({ database, schema, name }: TableName): string {
  return [database, schema, name].map(quoteName).join('.');
}

export function markIn(comment: string | null): string | undefined {
  return MARK.exec(comment ?? '')?.[1];
}

/** The statement that sets a comment to `comment`, with `mark` in place of any that it has. */
export function commentStatement(
  table: TableName,
  column: string | undefined,
  comment: string | null,
  mark: string | undefined,
): string {
  const text = [(comment ?? '').replace(MARK, ''), mark && `[penstock: ${mark}]`].filter(Boolean).join(' ');
  const subject =
    column === undefined ? `TABLE ${qualified(table)}` : `COLUMN ${qualified(table)}.${quoteName(column)}`;
  return `COMMENT ON ${subject} IS ${text ? quoteText(text) : 'NULL'}`;
}

export function lengthsIn(comment: string | null): TextLengths | undefined {
  const mark = markIn(comment);
  return mark?.includes('VARCHAR(') ? mark : undefined;
}
