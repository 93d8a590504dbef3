import { once } from 'node:events';
import { chmod, mkdir, rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from '../engine/engine.ts';
import type { Client, Script } from '../engine/protocol.ts';
import type { Purpose } from './attachment.ts';
import { controlFolder, socketPath, withShortPath } from './socket-path.ts';
import { type Call, receive, send } from './wire.ts';

const LINGER_MS = 1000;

export interface ControlServer {
  /** Ends every client's session. */
  close(): Promise<void>;
}

/** Lets the owner's other processes use the engine that holds a data directory. */
export async function listen(engine: Engine, dataDirectory: string, purpose: Purpose): Promise<ControlServer> {
  const conversations = new Map<Socket, Promise<void>>();
  const server = createServer((socket) => {
    conversations.set(
      socket,
      converse(engine, socket, purpose)
        .catch(() => void socket.destroy())
        .finally(() => conversations.delete(socket)),
    );
  });
  await mkdir(controlFolder(dataDirectory), { recursive: true });
  await chmod(controlFolder(dataDirectory), 0o700);
  // The store's lock is ours, so a socket that is there is a dead process's.
  await rm(socketPath(dataDirectory), { force: true });
  await withShortPath(dataDirectory, (path) => once(server.listen(path), 'listening'));
  await chmod(socketPath(dataDirectory), 0o600);
  return {
    async close() {
      server.close();
      for (const socket of conversations.keys()) socket.end(() => socket.destroy());
      const impatience = setTimeout(() => conversations.forEach((_, socket) => void socket.destroy()), 1000);
      await Promise.all(conversations.values());
      clearTimeout(impatience);
      await rm(socketPath(dataDirectory), { force: true });
    },
  };
}

async function converse(engine: Engine, socket: Socket, purpose: Purpose): Promise<void> {
  // A command sends its calls one after another, and the holder must not end between two of them.
  const linger = (): void =>
    void engine.whileBusy(() => Promise.race([sleep(LINGER_MS, undefined, { ref: false }), closed]));
  const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
  linger();
  const session = await engine.connect((output) => send(socket, output));
  try {
    void send(socket, {
      kind: 'ready',
      isPassing: purpose === 'statements' && engine.pipelines.runs.running.size === 0,
    });
    if (socket.destroyed) return;
    for await (const call of receive<Call>(socket)) {
      const answer = async (): Promise<void> => {
        await send(socket, { kind: 'result', id: call.id, value: await perform(session, call) });
        linger();
      };
      engine.whileBusy(answer).catch(() => socket.destroy());
    }
  } finally {
    await session.close();
  }
}

function perform(session: Client, { method, script }: Call): Promise<unknown> {
  return method === 'execute' ? session.execute(script as Script) : session[method]();
}
