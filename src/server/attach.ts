import { mkdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { diskFull, messageOf, PenstockError } from '../core/errors.ts';
import type { Limits } from '../engine/engine.ts';
import type { Sink } from '../engine/protocol.ts';
import type { Attachment, Purpose } from './attachment.ts';
import { RemoteClient } from './remote-client.ts';

const PATIENCE_MS = 60_000;
const RETRY_MS = 25;

/** Joins the process that holds a data directory, or else becomes it. A daemon can only become it. */
export async function attach(
  dataDirectory: string,
  sink: Sink,
  purpose: Purpose,
  limits?: Limits,
): Promise<Attachment> {
  await mkdir(dataDirectory, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw (
      diskFull(messageOf(error)) ??
      new PenstockError(`${dataDirectory} cannot be the data directory: ${messageOf(error)}`)
    );
  });
  // A holder that is starting or ending has the lock and does not listen.
  for (let deadline = Date.now() + PATIENCE_MS; ; await sleep(RETRY_MS)) {
    const client = await RemoteClient.connect(dataDirectory, sink);
    if (client?.isHolderPassing && (purpose === 'run' || purpose === 'serve')) {
      await client.close();
      deadline = Date.now() + PATIENCE_MS;
      continue;
    }
    if (client && purpose === 'serve') {
      await client.close();
      throw new PenstockError(`Another process holds ${dataDirectory}. Stop it, or give another --data.`);
    }
    if (client) return { client, isHolder: false, interrupt: () => client.interrupt(), close: () => client.close() };
    const { hold } = await import('./hold.ts');
    const attachment = await hold(dataDirectory, sink, purpose, limits);
    if (attachment) return attachment;
    if (Date.now() > deadline) throw new PenstockError(`Another process holds ${dataDirectory}, and does not answer.`);
  }
}
