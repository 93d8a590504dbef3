import type { Socket } from 'node:net';
import { Signal } from '../../core/signal.ts';
import { PgError } from './messages.ts';

const LENGTH_BYTES = 4;
/** It reads this far past the message at hand, so that it sees a client go while a query runs. */
const AHEAD_BYTES = 64 * 1024;

/** Cuts a socket's bytes into messages. */
export class Frames {
  private readonly socket: Socket;
  private readonly wake = new Signal();
  private chunks: Buffer[] = [];
  private size = 0;
  private wanted = 0;

  constructor(socket: Socket) {
    this.socket = socket;
    socket.on('data', (chunk: Buffer) => {
      this.chunks.push(chunk);
      this.size += chunk.length;
      if (this.size > this.wanted + AHEAD_BYTES) socket.pause();
      this.wake.raise();
    });
    socket.on('error', () => {}).on('close', () => this.wake.raise());
  }

  /** The messages before the startup has been taken have no type byte. Undefined once the client has gone. */
  async next(hasType: boolean, mostBytes: number): Promise<Buffer | undefined> {
    const start = Number(hasType);
    const length = (await this.peek(start + LENGTH_BYTES))?.readUInt32BE(start);
    if (length === undefined) return undefined;
    if (length < LENGTH_BYTES || length > mostBytes)
      throw new PgError('08P01', `A message must have ${LENGTH_BYTES} to ${mostBytes} bytes.`);
    const frame = await this.peek(start + length);
    if (!frame) return undefined;
    this.chunks[0] = this.chunks[0].subarray(frame.length);
    this.size -= frame.length;
    return frame;
  }

  private async peek(count: number): Promise<Buffer | undefined> {
    this.wanted = count;
    while (this.size < count && !this.socket.destroyed) {
      this.socket.resume();
      await this.wake.wait();
    }
    if (this.socket.destroyed) return undefined;
    if (this.chunks[0].length < count) this.chunks = [Buffer.concat(this.chunks)];
    return this.chunks[0].subarray(0, count);
  }
}
