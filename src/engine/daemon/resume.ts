import { setTimeout as sleep } from 'node:timers/promises';
import { isTransient, messageOf, needsRestart } from '../../core/errors.ts';
import { pipelineLabel } from '../../core/pipeline-label.ts';
import type { PipelineName } from '../../core/target.ts';
import type { Pipelines } from '../pipelines.ts';
import type { Sink } from '../protocol.ts';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

/** Starts, side by side, the pipelines that were running when the last process ended. Resolves when each has started or failed. */
export async function resumeAll(pipelines: Pipelines, sink: Sink, signal: AbortSignal): Promise<void> {
  await Promise.all(pipelines.all().map((pipeline) => resume(pipelines, pipeline, sink, signal)));
}

async function resume(pipelines: Pipelines, { database, name }: PipelineName, sink: Sink, signal: AbortSignal) {
  const named = { database, name, at: { line: 1, column: 1 } };
  const pipeline = pipelineLabel(named);
  const { runs } = pipelines;
  for (let failures = 0; !signal.aborted; failures++) {
    const options = pipelines.find(named)?.resume;
    if (!options || runs.of(named)) return;
    try {
      if (await pipelines.start(named, options))
        await sink({ kind: 'log', level: 'info', message: `${pipeline}: resumed`, pipeline });
      return;
    } catch (error) {
      if (!pipelines.find(named)) return;
      const end = { status: 'FAILED', message: messageOf(error) } as const;
      if (!isTransient(error) || needsRestart(end.message))
        return runs.recordEnd(named, end, 0).then(() => runs.ends.next({ pipeline: named, end }));
      runs.warnings.next({ pipeline: named, message: `${end.message}; retrying` });
      await sleep(Math.min(FIRST_BACKOFF_MS * 2 ** failures, LONGEST_BACKOFF_MS), 0, { signal }).catch(() => {});
    }
  }
}
