import type { Sink } from '../engine/protocol.ts';
import type { Attachment } from '../server/attachment.ts';
import { HttpClient } from '../server/http/http-client.ts';
import { read } from './scripts.ts';
import { UsageError } from './usage.ts';

/** Joins a daemon through its HTTP API. */
export async function reach(url: string, tokenFile: string | undefined, sink: Sink): Promise<Attachment> {
  if (!URL.canParse(url) || !/^https?:\/\//i.test(url))
    throw new UsageError('--url takes an address such as http://127.0.0.1:7470.');
  const token = (tokenFile ? await read(tokenFile) : process.env.PENSTOCK_TOKEN)?.trim();
  if (!token || /[^!-~]/.test(token))
    throw new UsageError(
      '--url needs a token, in PENSTOCK_TOKEN or in --token-file. The daemon keeps it in control/token, in its data directory.',
      false,
    );
  const client = await HttpClient.connect(new URL(url), token, sink);
  return { client, isHolder: false, interrupt: () => client.interrupt(), close: () => client.close() };
}
