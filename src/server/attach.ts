import { mkdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { diskFull, messageOf, PenstockError } from '../core/errors.ts';
import type { Client, Sink } from '../engine/protocol.ts';
import { RemoteClient } from './remote-client.ts';

export interface Attachment {
  readonly client: Client;
  /** This process holds the directory, so the pipelines run in it. */
  readonly isHolder: boolean;
  /** Stops the client's pipelines, and in the holder everyone's. */
  interrupt(): Promise<void>;
  /** The holder first waits for what other clients have under way. */
  close(): Promise<void>;
}

const PATIENCE_MS = 60_000;
const RETRY_MS = 25;

/** Joins the process that holds a data directory, or else becomes it. `willLoad` has it get ready for pipelines. */
export async function attach(dataDirectory: string, sink: Sink, willLoad: boolean): Promise<Attachment> {
  await mkdir(dataDirectory, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw (
      diskFull(messageOf(error)) ??
      new PenstockError(`${dataDirectory} cannot be the data directory: ${messageOf(error)}`)
    );
  });
  // A holder that is starting or ending has the lock and does not listen.
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(RETRY_MS)) {
    const client = await RemoteClient.connect(dataDirectory, sink);
    if (client) return { client, isHolder: false, interrupt: () => client.interrupt(), close: () => client.close() };
    const { hold } = await import('./hold.ts');
    const attachment = await hold(dataDirectory, sink, willLoad);
    if (attachment) return attachment;
    if (Date.now() > deadline) throw new PenstockError(`Another process holds ${dataDirectory}, and does not answer.`);
  }
}
