import { isDeepStrictEqual } from 'node:util';
import {
  distinctUntilChanged,
  endWith,
  ignoreElements,
  interval,
  map,
  merge,
  type Observable,
  startWith,
  takeUntil,
  takeWhile,
} from 'rxjs';
import { PenstockError } from '../core/errors.ts';
import type { Mentioned, Pipelines } from '../engine/pipelines.ts';
import { progressOf } from '../engine/progress.ts';
import type { Running } from '../engine/runs.ts';
import { pipelineKey } from '../state/catalog.ts';
import type { Pipeline, Status } from './api/penstock.ts';
import { exposed } from './exposed.ts';

const STATUS_MS = 100;

/** `closing` aborts when the directory starts to close, and `lifetime` completes when it is closed. */
export function pipelineHandle(
  pipelines: Pipelines,
  pipeline: Mentioned,
  closing: AbortSignal,
  lifetime: Observable<unknown>,
): Pipeline {
  const { name } = pipeline;
  const { runs, ledgers } = pipelines;
  const isIt = (running: Pick<Running, 'pipeline'>): boolean => pipelineKey(running.pipeline) === pipelineKey(pipeline);
  const stop = async (): Promise<void> => {
    await pipelines.stop(isIt);
    await runs.keepStopped((each) => isIt({ pipeline: each }));
  };

  const status = (): Status | undefined => {
    const entry = pipelines.find(pipeline);
    if (!entry) return undefined;
    const { loaded, filtered, rejected } = progressOf(ledgers, entry);
    const run = runs.of(entry)?.run;
    const state = !run ? entry.status : run.isStopping ? 'STOPPING' : run.outage ? 'RETRYING' : 'RUNNING';
    return { state, message: run?.outage ?? entry.message, loaded, filtered, rejected };
  };

  const statuses = merge(interval(STATUS_MS), runs.starts, runs.ends).pipe(
    takeUntil(lifetime.pipe(ignoreElements(), endWith(0))),
    startWith(0),
    endWith(0),
    map(status),
    takeWhile((each) => each !== undefined),
    distinctUntilChanged<Status>(isDeepStrictEqual),
  );

  return {
    name,
    stop,
    get status$() {
      return exposed(statuses);
    },

    async run({ signal, untilIdle, errorLimit } = {}) {
      closing.throwIfAborted();
      signal?.throwIfAborted();
      if (errorLimit !== undefined && !(Number.isSafeInteger(errorLimit) && errorLimit >= -1))
        throw new PenstockError('errorLimit must be a whole number, or -1 for any.');
      const started = pipelines.start(pipeline, { untilIdle, errorLimit });
      // A stop waits its turn behind the start.
      const abort = (): void =>
        void started.then(
          (running) => running && stop(),
          () => {},
        );
      signal?.addEventListener('abort', abort);
      try {
        if (!(await started)) throw new PenstockError(`Pipeline ${name} is running already.`);
        await pipelines.whenEnded(isIt);
      } finally {
        signal?.removeEventListener('abort', abort);
      }
      const end = status();
      if (!end) throw new PenstockError(`Pipeline ${name} was dropped or renamed.`);
      if (end.state === 'FAILED') throw new PenstockError(`Pipeline ${name} failed: ${end.message}`);
      return end;
    },
  };
}
