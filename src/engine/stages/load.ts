import type { CopiedFile, CopyRecord } from '../../../connectors/duckdb/copy-ledger.ts';
import { type CopyTarget, CopyTransaction } from '../../../connectors/duckdb/copy-transaction.ts';
import { isRowFailure, PenstockError } from '../../core/errors.ts';
import type { Graph } from '../../plan/graph.ts';
import type { StageContext } from './execute.ts';
import { GROUP_ROWS, type Outcome, readOnce } from './read-once.ts';
import { warehouseOf } from './stage-files.ts';

export type LoadedFile = CopyRecord['files'][number] & Pick<Outcome, 'firstRejected'>;

export interface Load {
  readonly copyId: string;
  readonly graph: Graph;
  readonly files: readonly CopiedFile[];
  readonly target: CopyTarget;
}

/** Loads files and records them, in one transaction. */
export async function loadAtOnce(load: Load, context: StageContext, isCareful = false): Promise<LoadedFile[]> {
  const { copyId, graph, files, target } = load;
  const warehouse = await warehouseOf(context);
  warehouse.staging.expect(GROUP_ROWS * 2);
  const transaction = new CopyTransaction(warehouse, await warehouse.connect(), target, isCareful);
  const interrupt = (): void => transaction.interrupt();
  context.signal.addEventListener('abort', interrupt);
  try {
    const outcomes = await readOnce(
      graph,
      {
        advice: ' To drop bad records and load the rest, state ON_ERROR = CONTINUE.',
        take: (rows, count) => transaction.insert(rows, count),
        findRefused: (rows) => transaction.findRefused(rows),
      },
      context,
    );
    const byName = new Map(outcomes.map((outcome) => [outcome.name, outcome]));
    const counted = files.map((file) => {
      const { loaded = 0, rejected = 0 } = byName.get(file.name) ?? {};
      return { ...file, loaded, rejected };
    });
    // From here on it is too late to cancel.
    context.signal.removeEventListener('abort', interrupt);
    await transaction.commit({ copyId, files: counted });
    return counted.map((file) => ({ ...file, firstRejected: byName.get(file.name)?.firstRejected }));
  } catch (error) {
    const mayBeRow = !isCareful && isRowFailure(transaction.failure?.cause) && !context.signal.aborted;
    if (!(error instanceof PenstockError) || (!mayBeRow && transaction.failure)) throw error;
    if (!mayBeRow) throw new PenstockError(`${error.message.replace(/\.?$/, '.')} Nothing was loaded.`);
  } finally {
    context.signal.removeEventListener('abort', interrupt);
    await transaction.close();
  }
  // DuckDB refused a row, and that ended the transaction. A slower pass can say which, and go on without it.
  return loadAtOnce(load, context, true);
}
