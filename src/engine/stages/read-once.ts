import { NEVER } from 'rxjs';
import { Failure, PenstockError } from '../../core/errors.ts';
import type { Horizon } from '../../core/stream.ts';
import type { RejectedRecord, TableRows, TargetWriter } from '../../core/target.ts';
import type { Graph } from '../../plan/graph.ts';
import { PipelineRun } from '../../runtime/pipeline-run.ts';
import { describeRejected } from '../../runtime/ranges.ts';
import { Checkpoints } from '../../state/checkpoints.ts';
import type { StageContext } from './execute.ts';

/** What takes the rows of one statement. */
export interface Receiver extends Pick<TargetWriter, 'findRefused'> {
  /** It wants no more than this many. */
  readonly limit?: number;
  /** What a user can do about a bad record. */
  readonly advice?: string;
  take(rows: TableRows, count: number): Promise<void>;
}

/** What became of the records of a file. */
export interface Outcome extends Horizon {
  readonly firstRejected?: RejectedRecord;
}

export const GROUP_ROWS = 122_880;
const FEWEST_GROUP_ROWS = 1024;

/** Runs a graph to its end, as a pipeline that nothing remembers. Gives the files that had records. */
export async function readOnce(graph: Graph, receiver: Receiver, context: StageContext): Promise<Outcome[]> {
  const { signal } = context;
  const { limit = Number.POSITIVE_INFINITY } = receiver;
  const outcomes = new Map<string, Outcome>();
  let taken = 0;
  const writer: TargetWriter = {
    pipelineId: graph.name,
    epoch: 1,
    horizons: outcomes,
    groupRows: Math.min(Math.max(limit, FEWEST_GROUP_ROWS), GROUP_ROWS),
    invalidated: NEVER,
    findRefused: receiver.findRefused,
    async commit({ rows: [rows], rejected, advances, blocker }) {
      signal.throwIfAborted();
      if (blocker) throw new Failure('fatal', `${describeRejected(blocker)}.${receiver.advice ?? ''}`);
      const count = advances.reduce((sum, { from, to }) => sum + to.loaded - (from?.loaded ?? 0), 0);
      if (count > 0) await receiver.take(rows, count);
      const firsts = new Map(rejected.toReversed().map((record) => [record.streamId, record]));
      for (const { streamId, to } of advances) {
        const first = outcomes.get(streamId)?.firstRejected ?? firsts.get(streamId);
        // Its bytes are part of a batch, which must not be kept.
        outcomes.set(streamId, { ...to, firstRejected: first && { ...first, raw: new Uint8Array() } });
      }
      taken += count;
      if (taken >= limit) throw new Failure('fatal', 'no more rows are wanted');
    },
    close() {},
  };
  const own = { ...graph, target: { ...graph.target, acquire: async () => [writer] } };
  const checkpoints = Checkpoints.inMemory();
  signal.throwIfAborted();
  const run = new PipelineRun(own, {
    database: graph.tables[0].database,
    name: graph.name,
    id: graph.name,
    resources: context.engine.resources,
    untilIdle: true,
    errorLimit: graph.errors?.limit ?? 0,
    fileErrors: 'fail',
    isOneOff: true,
    plan: async () => own,
    checkpointsOf: async () => checkpoints,
    warn: context.warn,
    count: () => {},
  });
  signal.addEventListener('abort', () => run.stop());
  const { status, message } = await run.ended;
  signal.throwIfAborted();
  if (status !== 'COMPLETED' && taken < limit) throw new PenstockError(message);
  return [...outcomes.values()];
}
