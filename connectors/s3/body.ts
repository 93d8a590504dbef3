import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { MessageChannel } from 'node:worker_threads';

const LEAST_FREED_BYTES = 16 * 1024;

const closedPort = new MessageChannel().port1;
closedPort.close();

/**
 * Copies a response's body into `into`, and reports each chunk's length. Left to the collector, the
 * chunks would set off a full collection for every few ranges; moved to a closed port, they go at once.
 */
export function receive(body: Readable, into: Uint8Array, onChunk: (length: number) => void): Promise<void> {
  let filled = 0;
  body.on('data', (chunk: Buffer<ArrayBuffer>) => {
    const { length, buffer } = chunk;
    if (body.destroyed) return;
    if (filled + length > into.length) return void body.destroy(new RangeError('the body is longer than its range'));
    into.set(chunk, filled);
    filled += length;
    if (length >= LEAST_FREED_BYTES && length === buffer.byteLength) closedPort.postMessage(undefined, [buffer]);
    onChunk(length);
  });
  return finished(body);
}
