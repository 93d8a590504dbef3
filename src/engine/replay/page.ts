import { markCopies } from '../../../connectors/duckdb/replays.ts';
import { ownIn } from '../../../connectors/duckdb/schema.ts';
import type { Span } from '../../core/part.ts';
import type { ReplayWriter, Standing } from '../../core/replay.ts';
import type { RejectedRecord } from '../../core/target.ts';
import { Committer } from '../../runtime/committer.ts';
import { describeRejected } from '../../runtime/ranges.ts';
import type { Subject } from '../audit/books.ts';
import { readAgain } from '../diff/rejected.ts';
import type { StageContext } from '../stages/execute.ts';
import { markingWriter, type Settlement, type Streams } from './marking-writer.ts';
import { whyNotKept } from './obstacles.ts';
import type { Outcome, Report } from './report.ts';

export interface Replay extends Subject, Pick<StageContext, 'signal' | 'warn'> {
  readonly report: Report;
}

const REASONS: Partial<Record<Standing, string>> = {
  gone: 'its target does not keep it, as after a rewind, a DELETE or its retention',
  rewound: 'SET OFFSETS moved the pipeline back over it, so the pipeline reads it again',
};

/** Replays one target's records. Each leaves `open` as it is reported, so that another attempt takes only the rest. */
export async function replayPage(replay: Replay, writer: ReplayWriter, open: Set<RejectedRecord>): Promise<void> {
  const { engine, entry, graph, report, signal, warn } = replay;
  const { connectionName: origin } = writer;
  const settle = (record: RejectedRecord, outcome: Outcome, detail?: string): void => {
    open.delete(record);
    report.add(origin, outcome, 1, detail);
  };
  const showAsReplayed = async (records: readonly RejectedRecord[]): Promise<void> => {
    if (origin === undefined || records.length === 0) return;
    const own = ownIn(entry.loads ?? entry.database);
    await engine.warehouse.borrow((connection) => markCopies(connection, own, entry.id, origin, records));
  };

  const records = [...open];
  const standings = await writer.standingsOf(records);
  // The process may have ended between a destination's commit and the marking of its copies.
  await showAsReplayed(records.filter((_, index) => standings[index] === 'replayed'));
  for (const [index, record] of records.entries()) {
    const reason = REASONS[standings[index]] ?? whyNotKept(graph, record);
    if (standings[index] === 'replayed') settle(record, 'ALREADY REPLAYED');
    else if (reason) settle(record, 'NOT REPLAYED', reason);
  }
  if (open.size === 0) return;

  const waiting = [...open];
  const read = await readAgain(graph, waiting, graph.source.files?.root ?? '', engine.resources);
  const streams = streamsOf(waiting, graph.hasPartitions);
  for (const streamId of misread(streams, read)) {
    for (const record of streams.get(streamId) ?? [])
      settle(record, 'NOT REPLAYED', 'its bytes no longer read as one record');
    streams.delete(streamId);
  }
  const unshown: RejectedRecord[] = [];
  const onSettled = ({ replayed, counts, failed }: Settlement): void => {
    for (const [record, rejection] of failed) settle(record, 'REJECTED AGAIN', describeRejected(rejection));
    for (const record of replayed) open.delete(record);
    for (const [, loaded, filtered] of counts) {
      report.add(origin, 'LOADED', loaded);
      report.add(origin, 'FILTERED', filtered);
    }
    unshown.push(...replayed);
  };
  const spans = read.filter(({ part }) => streams.has(part.read.streamId));
  if (spans.length === 0) return;
  await new Committer({
    pipeline: graph.name,
    transform: graph.transform,
    writer: markingWriter(writer, streams, onSettled),
    tolerance: { limit: Number.POSITIVE_INFINITY, used: 0 },
    stopping: signal,
    onCommitted: () => showAsReplayed(unshown.splice(0)),
    warn,
  }).commit(spans);
}

/** As `readAgain` makes them: a partition's messages are one stream, and each record of a file is its own. */
function streamsOf(records: readonly RejectedRecord[], hasPartitions: boolean): Map<string, RejectedRecord[]> {
  const streams = new Map<string, RejectedRecord[]>();
  for (const [index, record] of records.entries()) {
    const streamId = hasPartitions ? record.sourceName : String(index);
    if (!streams.get(streamId)?.push(record)) streams.set(streamId, [record]);
  }
  for (const own of streams.values()) own.sort((left, right) => left.position - right.position);
  return streams;
}

/** The streams that did not give exactly the records that they were made of. */
function misread(streams: Streams, spans: readonly Span[]): string[] {
  const numbers = new Map(Array.from(streams.keys(), (streamId) => [streamId, [] as number[]]));
  for (const { part, from, to } of spans)
    for (let row = from; row < to; row++) numbers.get(part.read.streamId)?.push(part.recordNumber(row));
  return [...streams]
    .filter(([streamId, kept]) => String(numbers.get(streamId)) !== String(kept.map((each) => each.recordNumber)))
    .map(([streamId]) => streamId);
}
