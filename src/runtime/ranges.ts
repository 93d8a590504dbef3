import type { Batch } from '../core/batch.ts';
import { type Rejection, Verdict } from '../core/format.ts';
import type { Span } from '../core/part.ts';
import { addCounts, type Counts, type Horizon, NO_RECORDS, recordCount } from '../core/stream.ts';
import type { Advance, RejectedRecord } from '../core/target.ts';
import type { StagedBatch } from '../core/transform.ts';

export function rejectedRecord(
  batch: Batch,
  batchRow: number,
  originals?: ReadonlyMap<number, string>,
): RejectedRecord {
  const { part, row } = batch.locate(batchRow);
  const { streamId, name: sourceName } = part.read;
  const { kind, column, message } = batch.rejections.get(batchRow) as Rejection;
  const { raw: bytes, context } = part.original(row);
  const position = part.positionOf(row);
  const raw = originals ? Buffer.from(originals.get(batchRow) ?? '') : bytes;
  return { streamId, sourceName, recordNumber: part.recordNumber(row), kind, column, message, raw, position, context };
}

export function describeRejected({ sourceName, recordNumber, column, message }: RejectedRecord): string {
  return `${sourceName}, record ${recordNumber}${column ? `, column ${column}` : ''}: ${message}`;
}

export function describeMissing(batch: Batch, selectors: readonly string[]): string {
  return `${batch.locate(0).part.read.name} has no ${selectors.join(', ')}. That is NULL there, and in other such files`;
}

/** Warns of the selectors that a batch's files lack, each once. */
export function reportMissing(
  batch: Batch,
  { missing = [] }: StagedBatch,
  reported: Set<string>,
  warn: (message: string) => void,
): void {
  const unreported = missing.filter((selector) => !reported.has(selector));
  for (const selector of unreported) reported.add(selector);
  if (unreported.length > 0) warn(describeMissing(batch, unreported));
}

function countsOf(batch: Batch, span: number): Counts {
  const verdicts = Buffer.from(
    batch.verdicts.buffer,
    batch.firstRows[span],
    batch.firstRows[span + 1] - batch.firstRows[span],
  );
  const count = (verdict: number): number => {
    const first = verdicts.indexOf(verdict);
    let total = 0;
    for (let row = first < 0 ? verdicts.length : first; row < verdicts.length; row++)
      if (verdicts[row] === verdict) total++;
    return total;
  };
  const rejected = count(Verdict.rejected);
  const filtered = count(Verdict.filtered) + batch.unwanted[span];
  return { loaded: verdicts.length - filtered - rejected, filtered, rejected };
}

/** How a screened batch moves the horizons of its streams. */
export function advancesOf(
  batch: Batch,
  horizonOf: (streamId: string) => Horizon | undefined,
  epoch: number,
): Advance[] {
  const streams = new Map<string, { last: Span; counts: Counts }>();
  batch.spans.forEach((span, index) => {
    const { streamId } = span.part.read;
    streams.set(streamId, {
      last: span,
      counts: addCounts(streams.get(streamId)?.counts ?? NO_RECORDS, countsOf(batch, index)),
    });
  });
  return [...streams].flatMap(([streamId, { last, counts }]) => {
    const from = horizonOf(streamId);
    const place = last.part.placeBefore(last.to);
    // Until a file has given a record nothing of it is fixed, so it can still be replaced by a good one.
    if (recordCount(counts) === 0 && (from ? place.position === from.place.position : !last.part.isAnchored)) return [];
    // A spread would give each horizon a hidden class of its own, and the ledger keeps one for every file.
    const { loaded, filtered, rejected } = addCounts(from ?? NO_RECORDS, counts);
    const to = { loaded, filtered, rejected, epoch: from?.epoch ?? epoch, name: last.part.read.name, place };
    return [{ streamId, from, to }];
  });
}

/** What is left of a span for a target that holds its stream up to `horizon`. */
export function beyond(span: Span, horizon: Horizon | undefined): Span[] {
  const { part } = span;
  const position = horizon?.place.position ?? 0;
  if (position <= part.positionOf(span.from)) return [span];
  if (position >= part.positionOf(span.to)) return [];
  let { from, to: past } = span;
  while (from < past) {
    const middle = (from + past) >>> 1;
    if (part.positionOf(middle) < position) from = middle + 1;
    else past = middle;
  }
  return [{ ...span, from }];
}
