import { randomUUID } from 'node:crypto';
import { CopyLedger } from '../../../connectors/duckdb/copy-ledger.ts';
import { markOf } from '../../../connectors/duckdb/tables.ts';
import type { Json } from '../../core/json.ts';
import { announce } from '../../runtime/commit-steps.ts';
import { copyOptionsOf } from '../../sql/databend/copy-options.ts';
import { fileFormatOf } from '../../sql/databend/file-format.ts';
import { specOfCopy } from '../../sql/databend/lower.ts';
import type { Copy } from '../../sql/databend/statement.ts';
import { loadedTable } from './copy-table.ts';
import type { StageContext } from './execute.ts';
import { type LoadedFile, loadAtOnce } from './load.ts';
import { refuseIfPiped, someOf, unloaded } from './loaded-files.ts';
import { completePurges, intendPurge } from './purge.ts';
import { planFor, reading, StageFiles } from './stage-files.ts';
import { Stages } from './stages.ts';
import { exclusively } from './turns.ts';

const COLUMNS = ['File', 'Rows_loaded', 'Errors_seen', 'First_error', 'First_error_line'];

export async function copyInto(copy: Copy, context: StageContext): Promise<void> {
  const { engine } = context;
  const options = copyOptionsOf(copy.settings);
  const files = await StageFiles.open(await new Stages(context).locate(copy.origin), context);
  const { table, columns } = await loadedTable(copy, await context.warehouse.names.resolve(copy.table), context);
  const mark = await exclusively(engine, 'copy ledger', () =>
    engine.warehouse.borrow(async (connection) => {
      await new CopyLedger(connection, table.database).prepare();
      return markOf(connection, table);
    }),
  );
  const target = { table, mark };

  const load = async (): Promise<LoadedFile[]> => {
    await completePurges(target, context);
    const listed = await files.listFilled();
    if (listed.length === 0) context.warn('no file matches');
    const due = options.force ? listed : await unloaded(listed, files, target, context);
    const chosen = due.slice(0, options.max_files || undefined);
    if (!options.force) await refuseIfPiped(chosen, table, context);
    const hasStar = copy.selection?.items.includes('*') && fileFormatOf(files.located.format).hasColumns;
    const starred = hasStar ? await files.columnsOf(chosen) : undefined;
    if (hasStar && !starred) return [];
    const spec = specOfCopy(
      copy,
      files.located,
      columns,
      starred?.map(({ name }) => name),
    );
    const graph = await planFor(table, spec, context);
    if (chosen.length === 0) return [];

    const copyId = randomUUID();
    if (options.purge) await intendPurge({ copyId, located: files.located, forgets: options.force }, target, context);
    const versions = chosen.map(({ name, size, modified, version }) => ({
      name,
      size,
      modified,
      version,
      service: files.service,
    }));
    try {
      const loaded = await loadAtOnce({ copyId, graph: reading(graph, chosen), files: versions, target }, context);
      announce(table.name, 'repositioned');
      return loaded;
    } finally {
      if (options.purge) await completePurges(target, context);
    }
  };
  const loaded = await exclusively(engine, `copy into ${mark}`, load, context.signal);
  const faulty = loaded.filter(({ rejected }) => rejected > 0);
  if (options.purge && faulty.length > 0) context.warn(`not purged, for bad records: ${someOf(faulty)}`);
  const rows = (options.return_failed_only ? faulty : loaded).map((file) => resultOf(file, files.nameOf(file)));
  await context.show({ columns: COLUMNS, chunks: [rows] });
}

function resultOf({ loaded, rejected, firstRejected: first }: LoadedFile, name: string): Json[] {
  const error = first && `${first.column ? `column ${first.column}: ` : ''}${first.message}`;
  return [name, loaded, rejected, error ?? null, first?.recordNumber ?? null];
}
