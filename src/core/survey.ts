import type { SourceContext } from './source.ts';
import type { Checkpoint, StreamNote } from './stream.ts';

export interface SurveyContext extends Pick<SourceContext, 'pipelineName' | 'dataDirectory' | 'reading'> {
  readonly checkpoints: ReadonlyMap<string, Checkpoint>;
}

/** A stream as its source has it now. `size` is where it ends, in bytes or offsets. */
export interface Sighting extends Pick<StreamNote, 'name' | 'message' | 'size'> {
  /** `EXCLUDED`: an earlier definition found it, and this one leaves it out. */
  readonly status: StreamNote['status'] | 'EXCLUDED';
  /** The first offset that a run could still read. */
  readonly first?: number;
  /** Why what is pending may soon be deleted. */
  readonly risk?: string;
}

/** What a source has, set against some checkpoints. */
export interface Survey {
  /** What was looked for, for messages. */
  readonly label: string;
  /** By stream id, also for streams that no run has found yet. */
  readonly streams: ReadonlyMap<string, Sighting>;
  /** The places that could not be looked in. */
  readonly problems: readonly string[];
}
