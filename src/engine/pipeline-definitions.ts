import { randomUUID } from 'node:crypto';
import { StatementError } from '../core/errors.ts';
import { pipelineLabel } from '../core/pipeline-label.ts';
import { tableLabel } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import { checkRollupReplacement } from '../plan/rollup/guards.ts';
import type { StatementOfKind } from '../sql/statement.ts';
import { type CatalogEntry, pipelineKey } from '../state/catalog.ts';
import type { Mentioned, Pipelines } from './pipelines.ts';
import type { Script } from './protocol.ts';

export function createPipeline(
  pipelines: Pipelines,
  pipeline: Mentioned,
  { spec, orReplace, ifNotExists, text }: StatementOfKind<'create-pipeline'>,
  { directory, repeatable }: Script,
): Promise<void> {
  const { planner, intents, turns } = pipelines;
  return turns.take([pipeline], async () => {
    const { database, name, at } = pipeline;
    await pipelines.settle(pipeline);
    const existing = pipelines.find(pipeline);
    if (existing && ifNotExists) return;
    const wanted = { name, spec, directory };
    // Under its old name it would load everything a second time.
    for (const renamed of repeatable && !existing ? pipelines.renamedFrom(pipeline) : [])
      if (await planner.isSame(renamed, wanted)) return;
    const isSame = existing && (await planner.isSame(existing, wanted));
    // In a cluster the target may have another definition than this node has.
    if (isSame && (repeatable || (orReplace && !planner.cluster))) return;
    if (existing && !orReplace) {
      const how = isSame ? 'already exists' : 'exists with another definition';
      const advice = 'To change it and keep its position, use CREATE OR REPLACE PIPELINE.';
      throw new StatementError(`Pipeline ${existing.name} ${how}. ${advice}`, at);
    }
    if (existing)
      await checkRollupReplacement(planner.statementOf(existing).spec, spec, () =>
        planner.readsTheSame(existing, wanted),
      );
    const graph = await planner.planToCreate(wanted, database, text);
    const defined = { definition: text, directory, ...boundBy(graph, database) };
    if (!existing) {
      const fresh = { database, name, id: randomUUID(), createdAt: Date.now(), durationMs: 0 };
      return void (await intents.register({ ...fresh, status: 'CREATED', ...defined }, graph, orReplace));
    }
    if (existing.hasPartitions !== graph.hasPartitions)
      throw new StatementError(
        `A position in files means nothing in Kafka, nor the reverse. Run DROP PIPELINE ${pipelineLabel(existing)} first.`,
        spec.source.at,
      );
    await pipelines.paused(pipeline, (entry) => intents.replace(entry, defined, graph));
  });
}

export function renamePipeline(
  pipelines: Pipelines,
  pipeline: Mentioned,
  to: Mentioned,
  repeatable: boolean,
): Promise<void> {
  return pipelines.turns.take([pipeline, to], async () => {
    const holder = pipelines.find(to);
    if (repeatable && holder && !pipelines.find(pipeline) && pipelines.renamedFrom(pipeline).includes(holder)) return;
    if (to.database !== pipelines.get(pipeline).database)
      throw new StatementError('A pipeline cannot move to another database.', to.at);
    if (holder && pipelineKey(to) !== pipelineKey(pipeline))
      throw new StatementError(`Pipeline ${holder.name} already exists.`, to.at);
    await pipelines.paused(pipeline, async (entry) => {
      pipelines.renames.next({ from: entry, to: await pipelines.intents.rename(entry, to.name) });
    });
  });
}

/** What the catalog keeps of a graph, for a pipeline of this database. */
function boundBy(
  { tables, columns, hasPartitions }: Graph,
  database: string,
): Pick<CatalogEntry, 'tables' | 'loads' | 'columns' | 'hasPartitions'> {
  const loads = tables.find((table) => !table.connection && table.database !== database)?.database;
  const labels = tables.map((table) => (loads && !table.connection ? `${loads}.` : '') + tableLabel(table));
  return { tables: [...new Set(labels)], loads, columns, hasPartitions };
}
