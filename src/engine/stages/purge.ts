import { CopyLedger } from '../../../connectors/duckdb/copy-ledger.ts';
import type { CopyTarget } from '../../../connectors/duckdb/copy-transaction.ts';
import { messageOf } from '../../core/errors.ts';
import type { Located } from '../../sql/databend/statement.ts';
import type { StageContext } from './execute.ts';
import { someOf } from './loaded-files.ts';
import { StageFiles } from './stage-files.ts';

/** A purge that is owed if its COPY commits. It has the keys, so it is kept in the private store. */
interface Purge {
  readonly copyId: string;
  readonly located: Located;
  /** The files are also taken off the ledger, so that their names can be used again. */
  readonly forgets?: boolean;
}

type Intent = Purge & { readonly directory: string };

const prefixOf = ({ mark }: CopyTarget): string => `purge/${mark}/`;

export function intendPurge(purge: Purge, target: CopyTarget, { engine, script }: StageContext): Promise<void> {
  const intent: Intent = { ...purge, directory: script.directory };
  return engine.store.write([[prefixOf(target) + purge.copyId, intent]], true);
}

/** Makes the purges that a table's COPYs owe. The ledger says which files each committed, if it did. */
export async function completePurges(target: CopyTarget, context: StageContext): Promise<void> {
  const { store } = context.engine;
  for (const [copyId, intent] of await store.read<Intent>(prefixOf(target))) {
    try {
      await purge(intent, target, context);
      await store.write([[prefixOf(target) + copyId, undefined]], true);
    } catch (error) {
      context.warn(`the files are loaded, but not purged: ${messageOf(error)}. The table's next COPY tries again`);
    }
  }
}

async function purge(
  { copyId, located, forgets, directory }: Intent,
  { table, mark }: CopyTarget,
  context: StageContext,
): Promise<void> {
  await context.engine.warehouse.borrow(async (connection) => {
    const ledger = new CopyLedger(connection, table.database);
    const loaded = await ledger.wholeFilesOf(copyId);
    if (loaded.length === 0) return;
    const { access } = await StageFiles.open(located, { ...context, script: { ...context.script, directory } });
    const kept = await access.remove(loaded);
    if (kept.length > 0) context.warn(`not purged, since they changed after they were read: ${someOf(kept)}`);
    const keptNames = new Set(kept.map(({ name }) => name));
    if (forgets)
      await ledger.forget(
        mark,
        loaded.filter(({ name }) => !keptNames.has(name)),
      );
  });
}
