import type { Socket } from 'node:net';
import { write } from '../wire.ts';

/** Gathers messages, so that an answer is one write. */
export class Outbox {
  socket: Socket;
  private messages: Uint8Array[] = [];

  constructor(socket: Socket) {
    this.socket = socket;
  }

  add(...messages: Uint8Array[]): void {
    this.messages.push(...messages);
  }

  /** Resolves when the socket can take more, or never will. */
  async flush(): Promise<void> {
    if (this.messages.length > 0) await write(this.socket, Buffer.concat(this.messages.splice(0)));
  }
}
