import { BIGINT, type StructField, TEXT } from '../../core/column-type.ts';
import type { Json } from '../../core/json.ts';
import type { Origin } from '../../sql/databend/statement.ts';
import type { StageContext } from './execute.ts';
import { StageFiles } from './stage-files.ts';
import { Stages } from './stages.ts';

/** Rows that are at hand. */
export interface SmallTable {
  readonly columns: readonly StructField[];
  readonly rows: Json[][];
}

const COLUMNS = ['name', 'size', 'md5', 'last_modified', 'creator'].map((name) => ({
  name,
  type: name === 'size' ? BIGINT : TEXT,
}));

export async function listing(origin: Origin, context: StageContext): Promise<SmallTable> {
  const files = await StageFiles.open(await new Stages(context).locate(origin), context);
  const hasTags = files.access.root.startsWith('s3://');
  const rows = (await files.list()).map((file) => {
    const modified = new Date(file.modified).toISOString().replace('T', ' ').replace('Z', ' +0000');
    return [files.nameOf(file), file.size, hasTags ? `"${file.version}"` : null, modified, null];
  });
  return { columns: COLUMNS, rows };
}

export async function list(origin: Origin, context: StageContext): Promise<void> {
  const { columns, rows } = await listing(origin, context);
  await context.show({ columns: columns.map(({ name }) => name), chunks: [rows] });
}
