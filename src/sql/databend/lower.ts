import { StatementError } from '../../core/errors.ts';
import type { Expression, IntoBlock } from '../../core/expression.ts';
import { plural } from '../../core/names.ts';
import type { PipelineSpec } from '../statement.ts';
import { copyOptionsOf } from './copy-options.ts';
import { fileFormatOf } from './file-format.ts';
import type { Copy, Located } from './statement.ts';
import { componentOf, sourceOf } from './storage.ts';
import { type LoadedColumn, Values } from './values.ts';

/** The pipeline that reads located files into a block. With `width`, a delimited record must have that many fields. */
export function specOf(located: Located, block: IntoBlock, width?: number): PipelineSpec {
  const format = fileFormatOf(located.format);
  const counting = width
    ? { num_fields: width, extra_fields: 'reject' }
    : { missing_fields_as_null: true, extra_fields: 'ignore' };
  const options = format.name === 'delimited' ? { ...format.options, ...counting } : format.options;
  return { source: sourceOf(located, format), format: componentOf(format.name, options, located.at), into: [block] };
}

/** `columns` are those to fill, in order. `fileColumns` are what a star stands for. */
export function specOfCopy(
  { table, tableAt: at, selection, settings }: Copy,
  located: Located,
  columns: readonly LoadedColumn[],
  fileColumns?: readonly string[],
): PipelineSpec {
  const format = fileFormatOf(located.format);
  const values = new Values(format, located.at);
  const star = (): Expression[] => {
    if (fileColumns) return fileColumns.map((name) => values.column(name));
    if (format.name === 'delimited' || format.hasColumns)
      throw new StatementError('* cannot be used here. Name the fields, or leave the SELECT out.', located.at);
    return [values.selector([{ kind: 'index', index: 1 }])];
  };
  const expressions =
    selection?.items.flatMap((item) => (item === '*' ? star() : [values.resolve(item)])) ??
    columns.map((column, index) => values.forColumn(column, index));
  if (expressions.length !== columns.length) {
    const counts = `${plural(expressions.length, 'value')} for ${plural(columns.length, 'column')}`;
    throw new StatementError(`The SELECT gives ${counts}. List the columns to fill after the table's name.`, at);
  }
  const block = {
    table,
    at,
    columns: columns.map(({ name }) => ({ name, at })),
    items: expressions.map((expression) => ({ expression })),
    where: selection?.where && values.resolve(selection.where),
  };
  const spec = specOf(located, block, !selection && format.isCounted ? columns.length : undefined);
  return { ...spec, errors: { limit: copyOptionsOf(settings).errorLimit, skipped: [] } };
}
