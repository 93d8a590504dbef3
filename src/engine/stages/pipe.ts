import { markIn } from '../../../connectors/duckdb/marks.ts';
import { PenstockError } from '../../core/errors.ts';
import { tableLabel } from '../../core/target.ts';
import { specOfCopy } from '../../sql/databend/lower.ts';
import { writePipe } from '../../sql/databend/pipe.ts';
import { checked } from '../../sql/databend/settings.ts';
import type { StageStatementOf } from '../../sql/databend/statement.ts';
import type { Statement } from '../../sql/statement.ts';
import { mentioned } from '../pipeline-statements.ts';
import { loadedTable } from './copy-table.ts';
import type { StageContext } from './execute.ts';
import { copiedAmong, someOf } from './loaded-files.ts';
import { StageFiles } from './stage-files.ts';
import { Stages } from './stages.ts';

/** A pipe is a continuous pipeline, which is started. */
export async function createPipe(
  statement: Statement & StageStatementOf<'create-pipe'>,
  context: StageContext,
): Promise<void> {
  const { copy, name, starts, text, at } = statement;
  const { engine } = context;
  checked('A pipe', copy.settings, { on_error: 'text', force: [false], purge: [false] });
  const located = await new Stages(context).locate(copy.origin);
  const pipeline = await mentioned(name, context);
  const tableName = engine.warehouse.databases.resolve(copy.table, pipeline.database);
  const { table, columns } = await loadedTable(copy, tableName, context);
  const mark = markIn(table.comment);
  const existing = engine.pipelines.find(pipeline);
  if (mark && !existing) {
    const files = await StageFiles.open(located, context);
    const copied = [...(await copiedAmong(await files.listFilled(), files, { table, mark }, context)).keys()];
    if (copied.length > 0) {
      throw new PenstockError(
        `COPY has loaded ${someOf(copied)} into ${tableLabel(table)}, and a pipe would load them again. TRUNCATE the table, or move them.`,
      );
    }
  }
  // The spec is made from the statement as it was written, so that its mistakes have their places.
  const spec = { ...specOfCopy(copy, located, columns), mode: 'continuous' as const };
  const { orReplace, ifNotExists } = statement;
  const definition = writePipe(statement, located, columns);
  await context.execute({
    kind: 'create-pipeline',
    pipeline: name,
    orReplace,
    ifNotExists,
    spec,
    text: definition,
    at,
  });
  // A paused pipe stays so, unless this is the script that restarts it.
  const isLeftAlone = existing && ifNotExists && !context.script.repeatable;
  if (starts && !isLeftAlone) await context.execute({ kind: 'start-pipeline', pipeline: name, text, at });
}
