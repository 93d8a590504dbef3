// The statements that move a pipeline's position.
import { resolve } from 'node:path';
import { PenstockError, StatementError } from '../core/errors.ts';
import type { Named } from '../core/expression.ts';
import type { Seek } from '../core/message.ts';
import type { SqlEngine } from '../core/sql-engine.ts';
import { fileColumnsOf } from '../plan/file-columns.ts';
import type { Graph } from '../plan/graph.ts';
import { checkRollupForgetting, checkRollupMove } from '../plan/rollup/guards.ts';
import type { CatalogEntry } from '../state/catalog.ts';
import type { Checkpoints } from '../state/checkpoints.ts';
import type { Mentioned, Pipelines } from './pipelines.ts';
import { streamName } from './progress.ts';

export function setOffsets(pipelines: Pipelines, pipeline: Mentioned, seek: Seek): Promise<void> {
  return pipelines.turns.take([pipeline], async () => {
    const stored = pipelines.get(pipeline);
    const graph = await pipelines.planner.planStored(stored);
    const locate = graph.source.locate?.bind(graph.source);
    if (!locate) throw new PenstockError(`Pipeline ${stored.name} reads files, which have no offsets.`);
    await whileStill(pipelines, pipeline, graph, async (entry, ledger) => {
      const places = await locate(seek, ledger);
      await checkRollupMove(graph, entry, places);
      await pipelines.intents.reposition(entry, { places: [...places] });
    });
  });
}

/** Forgets every stream that has this file's name. */
export function dropFile(pipelines: Pipelines, pipeline: Mentioned, file: Named): Promise<void> {
  return pipelines.turns.take([pipeline], async () => {
    const { hasPartitions, name, directory } = pipelines.get(pipeline);
    if (hasPartitions) throw new PenstockError(`Pipeline ${name} reads no files. Move it with SET OFFSETS.`);
    const graph = await pipelines.planner.planStored(pipelines.get(pipeline));
    checkRollupForgetting(graph);
    await whileStill(pipelines, pipeline, graph, async (entry, { checkpoints }) => {
      const forgotten = Array.from(checkpoints, ([id, checkpoint]) => [id, streamName(checkpoint)] as const).filter(
        ([, known]) => known === file.name || known === resolve(directory, file.name),
      );
      if (forgotten.length === 0)
        throw new StatementError(`Pipeline ${name} knows no file ${file.name}. See sys.pipeline_files.`, file.at);
      await pipelines.intents.reposition(entry, { places: [], forgotten });
    });
  });
}

export function retractFile(
  pipelines: Pipelines,
  pipeline: Mentioned,
  file: Named,
  warehouse: SqlEngine,
): Promise<void> {
  const { planner } = pipelines;
  return pipelines.turns.take([pipeline], async () => {
    await pipelines.settle(pipeline);
    const stored = pipelines.get(pipeline);
    const graph = await planner.planStored(stored);
    const columns = fileColumnsOf(planner.statementOf(stored).spec, graph, 'RETRACT FILE', file.at);
    const { retract } = await import('./retract.ts');
    await whileStill(pipelines, pipeline, graph, (entry, ledger) =>
      retract({ entry, graph, columns, warehouse, ledger }, file),
    );
  });
}

/** Runs a move while nothing loads, with a ledger that is the target's. */
function whileStill(
  pipelines: Pipelines,
  pipeline: Mentioned,
  graph: Graph,
  move: (entry: CatalogEntry, ledger: Checkpoints) => Promise<void>,
): Promise<void> {
  return pipelines.paused(pipeline, async (stored) => {
    await pipelines.planner.clusterOf(stored)?.checkAlone(stored);
    const entry = await pipelines.intents.register(stored, graph);
    await move(entry, await pipelines.ledgers.of(entry.id));
  });
}
