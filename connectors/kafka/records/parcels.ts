import { concatenate } from '../../../src/core/buffers.ts';
import { Failure } from '../../../src/core/errors.ts';
import type { Parcel } from '../../../src/core/message.ts';
import type { Fetched } from '../protocol/fetch.ts';
import { batchEnd, FORMAT, Header, nextOffset, viewOf } from './batch-header.ts';

/**
 * Copies the whole batches of a fetch into parcels of about `size` bytes, for the offsets from
 * `position` up to `until`. It reads only the batches' headers: the rest is a worker's job.
 */
export function cutParcels(
  { records, aborted }: Fetched,
  position: number,
  until: number,
  size: number,
  name: string,
): Parcel[] {
  const view = viewOf(records);
  const parcels: Parcel[] = [];
  let from = position;
  let to = position;
  let start = 0;
  let at = 0;
  const cut = (): void => {
    if (to > from) parcels.push({ bytes: concatenate([records.subarray(start, at)]), from, to, detail: aborted });
    start = at;
    from = to;
  };
  while (at + Header.magic < records.length && to < until) {
    const end = batchEnd(view, at);
    if (end <= at + (view.getInt8(at + Header.magic) === FORMAT ? Header.records - 1 : Header.magic))
      throw new Failure('fatal', `${name}, offset ${to}: a record batch has an impossible length.`);
    if (end > records.length) break;
    // What is aborted depends on the markers that came before, so those batches stay together.
    if (end - start > size && aborted.length === 0) cut();
    to = Math.max(to, Math.min(nextOffset(view, at), until));
    at = end;
  }
  cut();
  return parcels;
}
