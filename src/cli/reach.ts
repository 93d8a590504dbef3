import type { Sink } from '../engine/protocol.ts';
import type { Attachment } from '../server/attachment.ts';
import { HttpClient } from '../server/http/http-client.ts';
import { read } from './scripts.ts';
import { UsageError } from './usage.ts';

/** Joins a daemon, or several, through the HTTP API. */
export async function reach(urls: readonly string[], tokenFiles: readonly string[], sink: Sink): Promise<Attachment> {
  if (urls.some((url) => !URL.canParse(url) || !/^https?:\/\//i.test(url)))
    throw new UsageError('--url takes an address such as http://127.0.0.1:7470, or several with commas between them.');
  const tokens = await tokensFor(urls, tokenFiles);
  const nodes = urls.map((written, index) => {
    const url = new URL(written);
    return { label: url.host, connect: (own: Sink) => HttpClient.connect(url, tokens[index] ?? tokens[0], own) };
  });
  const client = await (nodes.length === 1
    ? nodes[0].connect(sink)
    : (await import('../cluster/nodes-client.ts')).NodesClient.connect(nodes, sink));
  return { client, isHolder: false, interrupt: () => client.interrupt(), close: () => client.close() };
}

/** One for all, or one for each. A token has no spaces. */
async function tokensFor(urls: readonly string[], files: readonly string[]): Promise<string[]> {
  const texts = files.length > 0 ? await Promise.all(files.map(read)) : [process.env.PENSTOCK_TOKEN ?? ''];
  const tokens = texts.flatMap((text) => text.trim().split(/\s+/));
  if (tokens.some((token) => !/^[!-~]+$/.test(token)))
    throw new UsageError(
      '--url needs a token, in PENSTOCK_TOKEN or in --token-file. The daemon keeps it in control/token, in its data directory.',
      false,
    );
  if (tokens.length !== 1 && tokens.length !== urls.length)
    throw new UsageError('--url needs one token for all of its daemons, or one for each, in the same order.', false);
  return tokens;
}
