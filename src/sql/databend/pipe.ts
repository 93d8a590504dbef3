import { StatementError } from '../../core/errors.ts';
import { quoteName } from '../../core/sql-text.ts';
import type { PipelineSpec } from '../statement.ts';
import { specOfCopy } from './lower.ts';
import { checked, writeSettings } from './settings.ts';
import type { Copy, Located, StageStatementOf } from './statement.ts';
import { writeString } from './strings.ts';
import type { LoadedColumn } from './values.ts';

const WRITTEN_OUT = { connection: 'group', file_format: 'group', pattern: 'text', files: 'list' } as const;

/**
 * A pipeline's definition is parsed again at each start, when its stage may be gone. So a pipe is
 * stored as `CREATE PIPELINE … AS COPY INTO`, with its columns, URL, connection and format in full.
 */
export function writePipe(
  { name, orReplace, ifNotExists, copy }: StageStatementOf<'create-pipe'>,
  { url, path, connection, format, pattern, files }: Located,
  columns: readonly LoadedColumn[],
): string {
  const { table, selection, settings } = copy;
  const namesOf = (some: readonly LoadedColumn[]): string[] => some.map((column) => column.name);
  const pipe = [name.database ?? [], name.name].flat().map(quoteName).join('.');
  const binary = namesOf(columns.filter(({ isBinary }) => isBinary));
  const from = selection ? `(${selection.written.join(` FROM ${writeString(url)} `).trim()})` : writeString(url);
  const options = { path, connection, file_format: format, pattern, files, binary_columns: binary[0] && binary };
  return [
    `CREATE ${orReplace ? 'OR REPLACE ' : ''}PIPELINE ${ifNotExists ? 'IF NOT EXISTS ' : ''}${pipe} AS`,
    `COPY INTO ${table.map(quoteName).join('.')} (${namesOf(columns).map(quoteName).join(', ')})`,
    `FROM ${from}`,
    writeSettings({ ...options, ...settings }),
  ].join('\n');
}

/** The spec of a pipe that `writePipe` wrote out. */
export function specOfPipe(copy: Copy): PipelineSpec {
  const { root, at, settings } = copy.origin;
  if (!('url' in root) || !copy.columns) throw new StatementError('To load a stage without end, use CREATE PIPE.', at);
  const { connection = {}, file_format: format = {}, pattern, files } = checked('A pipe', settings, WRITTEN_OUT);
  const rules = { path: 'text', binary_columns: 'list', on_error: 'text', force: [false], purge: [false] } as const;
  const { path = '', binary_columns: binary = [], ...own } = checked('A pipe', copy.settings, rules);
  const located = { at, url: root.url, path: copy.origin.path + path, connection, format, pattern, files };
  const columns = copy.columns.map(({ name }) => ({ name, isBinary: binary.includes(name) }));
  return { ...specOfCopy({ ...copy, settings: own }, located, columns), mode: 'continuous' };
}
