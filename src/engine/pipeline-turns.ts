import type { PipelineName } from '../core/target.ts';
import { pipelineKey } from '../state/catalog.ts';

interface Turn {
  /** Undefined for a change that may touch any pipeline. */
  readonly pipelines: readonly PipelineName[] | undefined;
  readonly done: Promise<unknown>;
}

/** Orders the changes to each pipeline, and lets those to different ones overlap. */
export class PipelineTurns {
  private readonly pending = new Set<Turn>();

  /** Runs work after the changes to these pipelines that were asked for before it, and before any other. */
  take<Result>(pipelines: Turn['pipelines'], work: () => Promise<Result>): Promise<Result> {
    const keys = pipelines?.map(pipelineKey);
    const before = keys ? this.about((pipeline) => keys.includes(pipelineKey(pipeline))) : [...this.pending];
    const result = Promise.all(before.map(({ done }) => done)).then(work);
    const turn: Turn = { pipelines, done: result.catch(() => {}).then(() => this.pending.delete(turn)) };
    this.pending.add(turn);
    return result;
  }

  /** The changes, under way or waiting, that may touch one of some pipelines. */
  about(isMeant: (pipeline: PipelineName) => boolean): Turn[] {
    return [...this.pending].filter(({ pipelines }) => pipelines?.some(isMeant) ?? true);
  }
}
