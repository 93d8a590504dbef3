import { allocate, concatenate } from '../../src/core/buffers.ts';
import type { Parcel, Unpacked } from '../../src/core/message.ts';
import { recordNumbers } from '../../src/core/record-numbers.ts';

// How the messages of a program's own source travel to a worker: their values, with a byte after each.

const TOMBSTONE = -1;

type Detail = { readonly positions: number[]; readonly lengths: number[] };

interface Message {
  readonly position: number;
  readonly value: Uint8Array | string | null;
}

export function packMessages(messages: readonly Message[], from: number): Parcel {
  const lengths = messages.map(({ value }) => (value === null ? TOMBSTONE : Buffer.byteLength(value)));
  const bytes = allocate(lengths.reduce((sum, length) => sum + Math.max(length, 0) + 1, 0));
  let at = 0;
  messages.forEach(({ value }, index) => {
    if (typeof value === 'string') bytes.write(value, at);
    else if (value) bytes.set(value, at);
    at += Math.max(lengths[index], 0) + 1;
  });
  const positions = messages.map(({ position }) => position);
  return { bytes, from, to: positions[positions.length - 1] + 1, detail: { positions, lengths } satisfies Detail };
}

export function unpackMessages(parcel: Parcel, capacity: number, keys: readonly string[]): Unpacked {
  const { bytes, to } = parcel;
  const { positions, lengths } = parcel.detail as Detail;
  const count = Math.min(capacity, positions.length);
  const [starts, ends, tombstones] = [new Uint32Array(count), new Uint32Array(count), new Uint8Array(count)];
  let at = 0;
  for (let row = 0; row < count; row++, at++) {
    starts[row] = at;
    at += Math.max(lengths[row], 0);
    ends[row] = at;
    tombstones[row] = lengths[row] === TOMBSTONE ? 1 : 0;
  }
  const end = positions[count] ?? to;
  const detail = { positions: positions.slice(count), lengths: lengths.slice(count) };
  return {
    messages: { bytes, count, starts, ends, tombstones },
    offsets: Float64Array.from(positions.slice(0, count)),
    metadata: new Map(keys.includes('position') ? [['position', recordNumbers(count, (row) => positions[row])]] : []),
    refusals: new Map(),
    end,
    rest: end < to ? { bytes: concatenate([bytes.subarray(at)]), from: end, to, detail } : undefined,
  };
}
