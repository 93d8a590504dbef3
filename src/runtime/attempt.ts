import { delay, fromEvent, merge, NEVER, Subscription } from 'rxjs';
import { outwardName } from '../core/pipeline-label.ts';
import type { Assignment, Share } from '../core/share.ts';
import type { Acknowledger } from '../core/source.ts';
import { lowestHorizons } from '../core/stream.ts';
import type { Commit, TargetWriter } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import type { Checkpoints } from '../state/checkpoints.ts';
import { Batcher } from './batcher.ts';
import type { Tolerance } from './committer.ts';
import { EmptyFields } from './empty-fields.ts';
import { FanOut } from './fan-out.ts';
import { flowOf } from './flow.ts';
import { newFieldsIn } from './new-fields.ts';
import type { RunSettings } from './pipeline-run.ts';
import { UntakenFields } from './untaken-fields.ts';

/** The run that an attempt is part of. */
export interface Supervisor {
  readonly settings: RunSettings;
  readonly stopping: AbortSignal;
  toleranceOf(writer: TargetWriter): Tolerance;
  onCommitted(commit: Commit): void;
  /** The source has nothing more, and all that it gave is committed. */
  onIdle(): void;
}

/** What an attempt holds while it loads. */
interface Held {
  readonly writers: readonly TargetWriter[];
  readonly checkpoints: Checkpoints;
  readonly acknowledger: Acknowledger | undefined;
  readonly share: Share | undefined;
}

/** How long a stop waits for a destination that is still at work on a commit. */
const STOP_PATIENCE_MS = 15_000;
/** The streams' next owner waits for that commit too. */
const HANDOVER_PATIENCE_MS = 1000;

export function acquire(
  { target, source, hasPartitions, tables }: Graph,
  { database, name, id }: RunSettings,
): Promise<TargetWriter[]> {
  return target.acquire({ database, name, id, fingerprint: source.fingerprint, hasPartitions, tables });
}

/** Loads from the target's horizons until something ends that. Says whether the source ran to its end. */
export async function attempt(graph: Graph, run: Supervisor, assignment?: Assignment): Promise<boolean> {
  const { settings } = run;
  const writers = await acquire(graph, settings);
  const open = new Set(writers);
  const close = (writer: TargetWriter): void => void (open.delete(writer) && writer.close());
  const impatience = merge(
    fromEvent(run.stopping, 'abort').pipe(delay(STOP_PATIENCE_MS)),
    assignment ? fromEvent(assignment.revoked, 'abort').pipe(delay(HANDOVER_PATIENCE_MS)) : NEVER,
  ).subscribe(() => writers.filter(({ connectionName }) => connectionName).forEach(close));
  try {
    const checkpoints = await settings.checkpointsOf(writers[0].pipelineId);
    const horizons = lowestHorizons(writers.map((writer) => writer.horizons));
    const share = assignment && { ...assignment, horizons };
    await (share ? keepShare(checkpoints, share) : checkpoints.reconcile(horizons));
    const acknowledger = graph.source.acknowledger?.({
      pipelineName: outwardName(settings),
      ledger: checkpoints,
      warn: settings.warn,
    });
    try {
      return await pump(graph, run, { writers, checkpoints, acknowledger, share });
    } finally {
      await acknowledger?.close();
      // Notes can be lost without harm, and the error that ended the run matters more.
      await checkpoints.save().catch(() => {});
    }
  } finally {
    impatience.unsubscribe();
    writers.forEach(close);
  }
}

/** A node keeps no note on a stream that has no horizon, so a file's stream id follows from the target alone, on any node. */
async function keepShare(checkpoints: Checkpoints, { horizons, owns }: Share): Promise<void> {
  const own = new Map([...horizons].filter(([, { name }]) => owns(name)));
  await checkpoints.forget([...checkpoints.checkpoints.keys()].filter((streamId) => !own.has(streamId)));
  await checkpoints.reconcile(own);
}

async function pump(
  graph: Graph,
  run: Supervisor,
  { writers, checkpoints, acknowledger, share }: Held,
): Promise<boolean> {
  const { resources, untilIdle, warn, count } = run.settings;
  const signal = share ? AbortSignal.any([run.stopping, share.revoked]) : run.stopping;
  const account = resources.openAccount();
  const finite = untilIdle || !graph.continuous;
  const paceMs = Math.max(...writers.map((writer) => writer.paceMs ?? 0));
  const batcher = new Batcher(account, { groupRows: writers[0].groupRows, paceMs, finite });
  const emptyFields = new EmptyFields(graph);
  const untakenFields = graph.reportsUntaken ? new UntakenFields() : undefined;
  const fanOut = new FanOut({
    pipeline: graph.name,
    transform: graph.transform,
    writers,
    checkpoints,
    toleranceOf: run.toleranceOf,
    stopping: signal,
    warn,
    onCommitted: (commit) => {
      // The first node to run stores where the others' partitions start.
      const others = share ? commit.advances.filter(({ to }) => !share.owns(to.name)) : [];
      if (others.length > 0) checkpoints.forget(others.map(({ streamId }) => streamId)).catch(() => {});
      acknowledger?.advanced();
      run.onCommitted(commit);
    },
  });
  const { replacesBy } = graph;
  const committing = replacesBy ? new (await import('./replacer.ts')).Replacer(fanOut, account, replacesBy) : fanOut;
  const subscription = new Subscription(() => batcher.end());
  const stop = (): void => subscription.unsubscribe();
  let ending: { readonly error: unknown } | 'complete' | undefined;
  const endWith = (reason: typeof ending): void => {
    ending ??= reason;
    stop();
  };

  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  const settings = {
    finite,
    furthestOf: writers.length > 1 ? (streamId: string) => fanOut.furthestOf(streamId) : undefined,
    fileErrors: run.settings.fileErrors ?? (graph.continuous ? 'tolerate' : 'fail'),
    isFileErrorsStated: run.settings.fileErrors !== undefined,
    onlyAdds: !replacesBy,
    ledger: checkpoints,
    share,
    warn,
    count,
  };
  for (const { invalidated } of writers)
    subscription.add(invalidated.subscribe({ error: (error) => endWith({ error }) }));
  subscription.add(
    flowOf(graph, resources, account, settings).subscribe({
      next: (event) => {
        const error = graph.addsColumns && event.kind === 'part' && newFieldsIn(event, graph);
        if (error) return endWith({ error });
        batcher.add(event);
        emptyFields.take(event, warn);
        if (event.kind === 'part') untakenFields?.take(event, warn);
        if (event.kind === 'caught-up' && batcher.isEmpty) run.onIdle();
      },
      error: (error) => endWith({ error }),
      complete: () => endWith('complete'),
    }),
  );

  try {
    for (let spans = await batcher.next(); spans; spans = await batcher.next()) {
      // To commit what is in hand would only fence the streams' next owner.
      if (share?.revoked.aborted) break;
      const done = await committing.commit(spans);
      for (const part of done) part.free();
      account.release(done.reduce((sum, { weight }) => sum + weight, 0));
    }
  } finally {
    stop();
    signal.removeEventListener('abort', stop);
    account.close();
  }
  if (typeof ending === 'object') throw ending.error;
  return ending === 'complete';
}
