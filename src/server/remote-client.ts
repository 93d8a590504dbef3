import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { codeOf, PenstockError } from '../core/errors.ts';
import type { Client, Progress, Script, Sink } from '../engine/protocol.ts';
import { withShortPath } from './socket-path.ts';
import { type Answer, type Call, receive, send } from './wire.ts';

/** A session in the process that holds a data directory. */
export class RemoteClient implements Client {
  isHolderPassing = false;
  private readonly socket: Socket;
  private readonly waiting = new Map<number, { resolve(value: unknown): void; reject(error: unknown): void }>();
  private lastId = 0;
  private isGone = false;

  private constructor(socket: Socket) {
    this.socket = socket;
  }

  /** Gives undefined if no process answers. */
  static async connect(dataDirectory: string, sink: Sink): Promise<RemoteClient | undefined> {
    const socket = await withShortPath(dataDirectory, async (path) => {
      const attempt = connect(path);
      await once(attempt, 'connect');
      return attempt;
    }).catch((error: unknown) => {
      if (codeOf(error) === 'EACCES') throw new PenstockError(`Only the owner of ${dataDirectory} can use it.`);
      return undefined;
    });
    if (!socket) return undefined;
    const client = new RemoteClient(socket);
    return new Promise((resolve) => void client.listen(sink, () => resolve(client)).then(() => resolve(undefined)));
  }

  execute(script: Script): Promise<boolean> {
    return this.call('execute', script);
  }

  wait(): Promise<boolean> {
    return this.call('wait');
  }

  progress(): Promise<Progress[]> {
    return this.call('progress');
  }

  interrupt(): Promise<void> {
    return this.call('interrupt');
  }

  cancel(): Promise<void> {
    return this.call('cancel');
  }

  async close(): Promise<void> {
    this.socket.end();
  }

  private async listen(sink: Sink, onReady: () => void): Promise<void> {
    for await (const answer of receive<Answer>(this.socket)) {
      if (answer.kind === 'ready') {
        this.isHolderPassing = answer.isPassing;
        onReady();
      } else if (answer.kind !== 'result') await sink(answer);
      else {
        this.waiting.get(answer.id)?.resolve(answer.value);
        this.waiting.delete(answer.id);
      }
    }
    this.isGone = true;
    for (const { reject } of this.waiting.values()) reject(gone());
  }

  private call<Result>(method: Call['method'], script?: Script): Promise<Result> {
    if (this.isGone) return Promise.reject(gone());
    const id = ++this.lastId;
    void send(this.socket, { id, method, script });
    return new Promise((resolve, reject) =>
      this.waiting.set(id, { resolve: resolve as (value: unknown) => void, reject }),
    );
  }
}

function gone(): PenstockError {
  return new PenstockError('The process that held the data directory has ended. Run the command again.');
}
