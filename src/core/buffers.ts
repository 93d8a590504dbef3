import { isMainThread, MessageChannel } from 'node:worker_threads';

// Left to the collector, the buffers of a load would double its memory, and their weight would set
// off a full collection for every few slices. So each thread keeps the large ones for reuse.

const SMALLEST_KEPT_BYTES = 64 * 1024;
const KEPT_BYTES = (isMainThread ? 96 : 24) * 1024 * 1024;
const IDLE_MS = 2000;
/** A buffer has at least this much room after its bytes, which readers may fill with zeros. */
export const PADDING_BYTES = 64;

/** The oldest first. */
const kept: ArrayBuffer[] = [];
const nowhere = new MessageChannel().port1;
nowhere.close();
let keptBytes = 0;
let idleTimer: NodeJS.Timeout | undefined;

/** Rounds up by an eighth at most, so that buffers of nearly one size can stand in for each other. */
function capacityFor(length: number): number {
  const needed = length + PADDING_BYTES;
  const step = 2 ** (28 - Math.clz32(needed));
  return needed < SMALLEST_KEPT_BYTES ? needed : Math.ceil(needed / step) * step;
}

/** A kept buffer of this capacity or a little more, if there is one. */
export function takeKept(capacity: number): ArrayBuffer | undefined {
  const index =
    capacity < SMALLEST_KEPT_BYTES
      ? -1
      : kept.findLastIndex(({ byteLength }) => byteLength >= capacity && byteLength <= capacity * 1.25);
  if (index < 0) return undefined;
  keptBytes -= kept[index].byteLength;
  return kept.splice(index, 1)[0];
}

/** Uninitialised bytes at the start of a buffer of their own. */
export function allocate(length: number): Buffer<ArrayBuffer> {
  const capacity = capacityFor(length);
  return Buffer.from(takeKept(capacity) ?? Buffer.allocUnsafeSlow(capacity).buffer, 0, length);
}

export function concatenate(pieces: readonly Uint8Array[]): Buffer<ArrayBuffer> {
  const whole = allocate(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}

/** Gives buffers up. They are detached, so a view that outlives this finds nothing, and never another's bytes. */
export function recycle(buffers: readonly ArrayBuffer[]): void {
  const large = buffers.filter(({ byteLength }) => byteLength >= SMALLEST_KEPT_BYTES);
  if (large.length === 0) return;
  for (const buffer of structuredClone(large, { transfer: large })) {
    kept.push(buffer);
    keptBytes += buffer.byteLength;
  }
  while (keptBytes > KEPT_BYTES) dropOldest();
  idleTimer ??= setTimeout(() => {
    while (kept.length > 0) dropOldest();
    idleTimer = undefined;
  }, IDLE_MS).unref();
  idleTimer.refresh();
}

/** A buffer that is moved to a closed port is freed at once. */
function dropOldest(): void {
  const [oldest] = kept.splice(0, 1);
  keptBytes -= oldest.byteLength;
  nowhere.postMessage(undefined, [oldest]);
}
