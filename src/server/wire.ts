import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { Client, Output, Script } from '../engine/protocol.ts';

// The control socket, and a streamed answer over HTTP, carry one JSON object a line.

export interface Call {
  readonly id: number;
  readonly method: Exclude<keyof Client, 'close'>;
  readonly script?: Script;
}

export type Answer =
  /** A holder that `isPassing` only answers a query, and would be kept up by a pipeline started in it. */
  | { readonly kind: 'ready'; readonly isPassing: boolean }
  | { readonly kind: 'result'; readonly id: number; readonly value?: unknown }
  | Output;

/** Resolves when the socket can take more, or never will. */
export function write(socket: Writable, data: string | Uint8Array): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      socket.off('close', done);
      resolve();
    };
    socket.setMaxListeners(0).on('close', done).write(data, done);
  });
}

export function send<Message = Call | Answer>(socket: Writable, message: NoInfer<Message>): Promise<void> {
  return write(socket, `${JSON.stringify(message)}\n`);
}

/** Ends when the socket does, however that happens. */
export async function* receive<Message>(socket: Readable): AsyncIterable<Message> {
  socket.on('error', () => {});
  const lines = createInterface({ input: socket, crlfDelay: Number.POSITIVE_INFINITY });
  socket.on('close', () => lines.close());
  try {
    for await (const line of lines) yield JSON.parse(line) as Message;
  } catch {
    socket.destroy();
  }
}
