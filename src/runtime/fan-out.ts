import { Failure } from '../core/errors.ts';
import { seekStatement } from '../core/message.ts';
import type { Part, Span } from '../core/part.ts';
import type { Removal } from '../core/removal.ts';
import { lowestOf, type Place } from '../core/stream.ts';
import type { Commit, TargetWriter } from '../core/target.ts';
import type { Checkpoints } from '../state/checkpoints.ts';
import { announce } from './commit-steps.ts';
import { Committer, type CommitterParts, type Tolerance } from './committer.ts';
import { beyond } from './ranges.ts';

export interface FanOutParts extends Pick<CommitterParts, 'pipeline' | 'transform' | 'stopping' | 'warn'> {
  readonly writers: readonly TargetWriter[];
  readonly checkpoints: Checkpoints;
  toleranceOf(writer: TargetWriter): Tolerance;
  onCommitted(commit: Commit): void;
}

/** The commit protocol, for every source and any number of targets. A stream's checkpoint is its lowest horizon. */
export class FanOut {
  private readonly parts: FanOutParts;
  private readonly committers: readonly Committer[];

  constructor(parts: FanOutParts) {
    const onCommitted = (commit: Commit): Promise<void> => this.checkpoint(commit);
    this.parts = parts;
    this.committers = parts.writers.map(
      (writer) => new Committer({ ...parts, writer, tolerance: parts.toleranceOf(writer), onCommitted }),
    );
  }

  furthestOf(streamId: string): Place | undefined {
    const places = this.committers.flatMap((committer) => committer.horizonOf(streamId)?.place ?? []);
    return places.sort((left, right) => right.position - left.position)[0];
  }

  /** Commits the records, checkpoints them, and then tells their source. Gives the parts that are done with. */
  async commit(spans: readonly Span[]): Promise<Part[]> {
    const { committers } = this;
    const { pipeline } = this.parts;
    announce(pipeline, 'gathered');
    for (const committer of committers)
      await committer.commit(committers.length > 1 ? this.cutFor(committer, spans) : spans);
    const done = spans.filter(({ part, to }) => to === part.records.count).map(({ part }) => part);
    for (const { read, outcome } of done) {
      if (!outcome) continue;
      const problem = committers.map((committer) => committer.problemOf(read)).find(Boolean);
      read.finish({ ...outcome, problem: problem ?? outcome.problem });
    }
    announce(pipeline, 'acknowledged');
    return done;
  }

  /** Commits a file's new version in place of the old, in the pipeline's only target. Says why not, if it cannot. */
  async replace(spans: readonly Span[], removal: Removal): Promise<string | undefined> {
    const { pipeline } = this.parts;
    announce(pipeline, 'gathered');
    const fault = await this.committers[0].replace(spans, removal);
    announce(pipeline, 'acknowledged');
    return fault;
  }

  private cutFor(committer: Committer, spans: readonly Span[]): Span[] {
    return spans.flatMap((span) => {
      const { streamId, name, from } = span.part.read;
      const horizon = committer.horizonOf(streamId);
      // For a target that is new, the source has chosen a start, and that is past what another one still lacks.
      if (horizon && horizon.place.position < from.position) {
        const seek = seekStatement(this.parts.pipeline, name, horizon.place.position);
        throw new Failure(
          'fatal',
          `The targets disagree on where ${name} starts. To start all at ${horizon.place.position}, run ${seek}.`,
        );
      }
      return beyond(span, horizon);
    });
  }

  private async checkpoint(commit: Commit): Promise<void> {
    const { pipeline, checkpoints, onCommitted } = this.parts;
    const lowest = commit.advances.flatMap(({ streamId }) => {
      const to = lowestOf(this.committers.map((committer) => committer.horizonOf(streamId)));
      return to ? [{ streamId, from: undefined, to }] : [];
    });
    await checkpoints.record(lowest);
    if (commit.removal) await checkpoints.forget(commit.removal.streamIds);
    announce(pipeline, 'checkpointed');
    onCommitted(commit);
  }
}
