import { DATABASE } from '../../connectors/duckdb/schema.ts';
import { PenstockError } from '../core/errors.ts';
import { quoteName } from '../core/sql-text.ts';
import type { Checkpoint } from '../core/stream.ts';
import type { Graph } from '../plan/graph.ts';
import { preview } from '../runtime/preview.ts';
import type { PipelineReference, PipelineStatement, StatementOfKind } from '../sql/statement.ts';
import { pipelineKey } from '../state/catalog.ts';
import type { Follower } from './follower.ts';
import { renamePipeline } from './pipeline-definitions.ts';
import { dropFile, retractFile, setOffsets } from './pipeline-moves.ts';
import type { Mentioned } from './pipelines.ts';
import type { StageContext } from './stages/execute.ts';

const PREVIEW_RECORDS = 10;
const TEST_RECORDS = 10_000;

type Managing = StatementOfKind<Exclude<PipelineStatement['kind'], 'show'>>;

export interface Context extends StageContext {
  readonly follower: Follower;
}

/** Runs a statement about pipelines or databases. */
export async function executeOnPipelines(statement: Managing, context: Context): Promise<void> {
  const { engine, warehouse, follower, script } = context;
  const { pipelines, databases } = engine;
  if (warehouse.transaction) {
    const subject = 'database' in statement ? 'databases' : 'pipelines';
    throw new PenstockError(`A statement about ${subject} cannot be part of a transaction. COMMIT first.`);
  }
  if ('pipeline' in statement) return executeOnOne(statement, await mentioned(statement.pipeline, context), context);
  if (statement.kind === 'create-database')
    return databases.create(statement.database, statement.ifNotExists || script.repeatable === true);
  if (statement.kind === 'drop-pipeline') {
    for (const each of statement.pipelines) await pipelines.drop(await mentioned(each, context), statement.ifExists);
    return;
  }
  const database = await warehouse.currentDatabase();
  switch (statement.kind) {
    case 'drop-database':
      await databases.drop(statement.database, statement.ifExists);
      if (!engine.warehouse.databases.find(database))
        await warehouse.connection.run(await warehouse.names.rewrite(`USE ${quoteName(DATABASE)}`));
      return;
    case 'start-pipelines':
      for (const entry of pipelines.all(database)) {
        const { name, status } = entry;
        // It would load the files that have joined its range, which its pipeline may load too.
        if (status === 'COMPLETED' && pipelines.planner.statementOf(entry).backfill) continue;
        if (statement.onlyFailed ? status === 'FAILED' : status !== 'RUNNING' || script.repeatable)
          await follower.start({ database, name, at: statement.at }, {}, script);
      }
      return;
    case 'stop-pipelines':
      return pipelines.stop(({ pipeline }) => pipeline.database === database);
    case 'clear-errors':
      return pipelines.clearErrors(database);
  }
}

export async function mentioned({ database, name, at }: PipelineReference, context: StageContext): Promise<Mentioned> {
  const { engine, warehouse } = context;
  const known =
    database === undefined ? await warehouse.currentDatabase() : engine.databases.get({ name: database, at });
  return { database: known, name, at };
}

async function executeOnOne(
  statement: Extract<Managing, { readonly pipeline: unknown }>,
  pipeline: Mentioned,
  context: Context,
): Promise<void> {
  const { engine, warehouse, follower, script } = context;
  const { pipelines } = engine;
  const { planner } = pipelines;
  if ('spec' in statement) await warehouse.checkDefaultSchema(statement.spec?.into ?? []);
  switch (statement.kind) {
    case 'create-pipeline':
      return pipelines.create(pipeline, statement, script);
    case 'preview-pipeline': {
      const { spec, limit = PREVIEW_RECORDS } = statement;
      const graph = await (spec
        ? planner.plan({ name: pipeline.name, spec, directory: script.directory }, pipeline.database)
        : planner.planStored(pipelines.get(pipeline)));
      return showRows(graph, pipeline, limit, undefined, context);
    }
    case 'diff-pipeline':
      return (await import('./diff/diff.ts')).diff(pipeline, statement, context);
    case 'test-pipeline': {
      const graph = await planner.planStored(pipelines.get(pipeline));
      return showRows(
        graph,
        pipeline,
        statement.limit ?? TEST_RECORDS,
        await pipelines.position(pipeline, graph),
        context,
      );
    }
    case 'start-pipeline': {
      const options = { errorLimit: statement.errorLimit, fileErrors: statement.fileErrors };
      return statement.foreground
        ? follower.load(pipeline, options, context.signal)
        : follower.start(pipeline, options, script);
    }
    case 'stop-pipeline': {
      const key = pipelineKey(pipelines.get(pipeline));
      return pipelines.stop((running) => pipelineKey(running.pipeline) === key);
    }
    case 'set-offsets':
      return setOffsets(pipelines, pipeline, statement.seek);
    case 'drop-file':
      return dropFile(pipelines, pipeline, statement.file);
    case 'retract-file':
      return retractFile(pipelines, pipeline, statement.file, engine.warehouse.within(pipeline.database));
    case 'rename-pipeline': {
      const to = await mentioned({ database: pipeline.database, ...statement.to }, context);
      return renamePipeline(pipelines, pipeline, to, script.repeatable === true);
    }
    case 'replay-errors':
      return (await import('./replay/replay.ts')).replayErrors(pipeline, statement, context);
    case 'replay-range':
      return (await import('./backfill/backfill.ts')).backfill(pipeline, statement, context);
    case 'set-error-retention':
      return engine.errorRetention.set(pipelines.get(pipeline), statement.seconds);
    case 'audit-pipeline':
      return (await import('./audit/audit.ts')).audit(pipeline, context);
    case 'explain-pipeline':
      return (await import('./explain/explain.ts')).explain(pipeline, statement.file, context);
    case 'export-pipeline': {
      const entry = pipelines.get(pipeline);
      const { exported } = await import('../sql/exported.ts');
      return context.show({ columns: ['definition'], chunks: [[[exported(planner.statementOf(entry), entry.name)]]] });
    }
  }
}

async function showRows(
  graph: Graph,
  { database }: Mentioned,
  limit: number,
  after: ReadonlyMap<string, Checkpoint> | undefined,
  { engine, show, warn }: Context,
): Promise<void> {
  const warehouse = engine.warehouse.within(database);
  for (const { columns, rows } of await preview(graph, limit, warehouse, engine.resources, warn, after))
    await show({ columns, chunks: [rows] });
}
