import { resolve } from 'node:path';
import { isTransient, PenstockError, StatementError } from '../../core/errors.ts';
import type { Seek } from '../../core/message.ts';
import type { Source } from '../../core/source.ts';
import { quoteText } from '../../core/sql-text.ts';
import { NO_RECORDS, START } from '../../core/stream.ts';
import { located } from '../../plan/lower/lowering.ts';
import type { Backfill, RangeEnd } from '../../sql/statement.ts';
import type { Subject } from '../audit/books.ts';

export type Range = Pick<Backfill, 'from' | 'to'>;
/** By partition name. */
export type Offsets = Readonly<Record<string, number>>;

/** A source that has not begun would also give places for the partitions that a seek does not name. */
const BEGUN = {
  checkpoints: new Map([['', { horizon: { ...NO_RECORDS, epoch: 0, name: '', place: START } }]]),
  note(): void {},
};

export function endText({ kind, value }: RangeEnd): string {
  if (kind === 'edge') return value.toUpperCase();
  return `${kind.toUpperCase()} ${kind === 'offset' ? value : quoteText(value)}`;
}

export async function offsetsAt(source: Source, seek: Seek): Promise<Offsets> {
  const places = (await source.locate?.(seek, BEGUN)) ?? [];
  return Object.fromEntries(Array.from(places, ([name, { position }]) => [name, position]));
}

/** The range as it is stored, in which nothing depends on when or where it is read. */
export async function rangeOf(live: Subject, written: Range): Promise<Range> {
  const [from, to] = [await withIsoTime(live, written.from), await withIsoTime(live, written.to)];
  if (endText(from) === 'LATEST' || endText(to) === 'EARLIEST')
    throw new StatementError('Nothing comes after LATEST, or before EARLIEST.', from.at);
  if (from.kind === 'timestamp' && to.kind === 'timestamp' && from.value >= to.value)
    throw new StatementError('FROM is not before TO.', to.at);
  return live.graph.hasPartitions ? offsetRange(live, from, to) : { from: fileEnd(live, from), to: fileEnd(live, to) };
}

async function withIsoTime({ engine }: Subject, end: RangeEnd): Promise<RangeEnd> {
  if (end.kind !== 'timestamp') return end;
  const [[time]] = await engine.warehouse.query(
    `SELECT ceil(epoch_us(TRY_CAST(${quoteText(end.value)} AS TIMESTAMPTZ)) / 1000)`,
  );
  // DuckDB also takes short years and words.
  if (time === null || !/^\d{4}-\d\d-\d\d/.test(end.value))
    throw new StatementError("TIMESTAMP takes a time such as '2024-01-31' or '2024-01-31 18:00:00+01:00'.", end.at);
  return { ...end, value: new Date(Number(time)).toISOString() };
}

function fileEnd({ entry, graph }: Subject, end: RangeEnd): RangeEnd {
  const { kind, value, at } = end;
  if (kind === 'offset' || kind === 'offsets')
    throw new StatementError(`Pipeline ${entry.name} reads files, which have no offsets. Use FILE or TIMESTAMP.`, at);
  if (kind !== 'file') return end;
  // As in the other statements, a name may be from the folder of the pipeline's script.
  const [root, path] = [graph.source.files?.root ?? '', resolve(entry.directory, value)];
  return path.startsWith(root) && !`${entry.directory}/`.startsWith(root) ? { ...end, value: path } : end;
}

async function offsetRange({ entry, graph: { source } }: Subject, from: RangeEnd, to: RangeEnd): Promise<Range> {
  const earliest = await offsetsAt(source, { kind: 'offsets', value: 'earliest' });
  const partitions = Object.keys(earliest);
  const locate = (word: string, { kind, value, at }: RangeEnd): Promise<Offsets> =>
    located(at, async () => {
      if (kind === 'file') throw new PenstockError(`Pipeline ${entry.name} reads no files. Use OFFSETS or TIMESTAMP.`);
      if (kind === 'offset' && partitions.length !== 1)
        throw new PenstockError(`Each partition has its own offsets. Name them, as in OFFSETS '{"0": ${value}}'.`);
      if (kind === 'timestamp' && Date.parse(value) > Date.now())
        throw new PenstockError(`${value} is still to come. To load all that is there now, use TO LATEST.`);
      const seek: Seek =
        kind === 'timestamp'
          ? { kind, value }
          : { kind: 'offsets', value: kind === 'offset' ? `{"${partitions[0]}": ${value}}` : value };
      return offsetsAt(source, seek).catch((error: unknown) => {
        if (isTransient(error) || !(error instanceof PenstockError)) throw error;
        throw new PenstockError(error.message.replace('SET OFFSETS', `${word} ${seek.kind.toUpperCase()}`));
      });
    });
  const [starts, ends] = [await locate('FROM', from), await locate('TO', to)];

  const chosen = partitions.filter((name) => name in starts && name in ends);
  const halfNamed = partitions.find((name) => name in starts !== name in ends);
  if (halfNamed && from.kind === 'offsets' && to.kind === 'offsets')
    throw new StatementError(`Only one end of the range names ${halfNamed}.`, to.at);
  const reversed = chosen.find((name) => starts[name] > ends[name]);
  if (reversed)
    throw new StatementError(`${reversed} would start at ${starts[reversed]} and end at ${ends[reversed]}.`, to.at);
  const pinned = (end: RangeEnd, offsets: Offsets): RangeEnd => {
    const value = JSON.stringify(Object.fromEntries(chosen.map((name) => [name, offsets[name]])));
    return { ...end, kind: 'offsets', value };
  };
  // Kafka answers a time that retention has passed with the oldest message that is left.
  const cut = chosen.find((name) => from.kind === 'timestamp' && starts[name] <= earliest[name] && earliest[name] > 0);
  if (cut)
    throw new StatementError(
      `The messages of ${cut} before offset ${earliest[cut]} were deleted, and some may have been in the range. To load what is left, use FROM ${endText(pinned(from, starts))}.`,
      from.at,
    );
  if (chosen.every((name) => starts[name] === ends[name])) throw new StatementError('The range is empty.', from.at);
  return { from: pinned(from, starts), to: pinned(to, ends) };
}
