import { writeName } from './sql-text.ts';
import type { PipelineName } from './target.ts';

export const DEFAULT_DATABASE = 'warehouse';

export function fullPipelineName({ database, name }: PipelineName): string {
  return `${writeName(database)}.${writeName(name)}`;
}

/** A pipeline's name in messages. A statement that they offer must not reach its namesake in the default database. */
export function pipelineLabel(pipeline: PipelineName): string {
  return pipeline.database === DEFAULT_DATABASE ? writeName(pipeline.name) : fullPipelineName(pipeline);
}

/** What a source is told that a pipeline is called. A consumer group is named after it, so it must not change. */
export function outwardName(pipeline: PipelineName): string {
  return pipeline.database === DEFAULT_DATABASE ? pipeline.name : fullPipelineName(pipeline);
}
