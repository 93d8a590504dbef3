import { StatementError } from '../../core/errors.ts';
import { AtName, Text } from '../tokens.ts';
import type { Cursor } from './cursor.ts';
import { readOrigin, withSettings } from './origin.ts';
import { readSelection } from './selection.ts';
import type { Copy } from './statement.ts';

/** What follows `COPY INTO`. `text` is the statement's. */
export function readCopy(cursor: Cursor, text: string): Copy {
  const tableAt = cursor.at;
  if (cursor.is(AtName) || cursor.is(Text))
    throw new StatementError("COPY INTO loads a table. To write files, use COPY (query) TO 'file'.", tableAt);
  const table = cursor.table();
  const columns = cursor.take('(') ? cursor.separated(',') : undefined;
  if (columns) cursor.expect(')');
  cursor.expect('FROM');
  const [named, selection] = cursor.take('(') ? readSelection(cursor, text) : [readOrigin(cursor)];
  if (selection) cursor.expect(')');
  const [origin, settings] = withSettings(named, cursor.settings());
  cursor.end();
  return { table, tableAt, columns, origin, selection, settings };
}
