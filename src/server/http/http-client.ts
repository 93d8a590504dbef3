import { once } from 'node:events';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { json } from 'node:stream/consumers';
import { messageOf, PenstockError } from '../../core/errors.ts';
import type { Client, Progress, Script, Sink } from '../../engine/protocol.ts';
import { isLoopback } from '../../settings/settings.ts';
import { receive } from '../wire.ts';
import type { SqlRequest, StreamLine } from './sql-routes.ts';

/** A frozen daemon accepts a connection, and never answers. */
const GREETING_MS = 15_000;

/** A session in a daemon, through its HTTP API. The pipelines that it starts are the daemon's. */
export class HttpClient implements Client {
  private readonly url: URL;
  private readonly token: string;
  private readonly sink: Sink;
  private session = '';
  private cancellation = new AbortController();
  private isInterrupted = false;

  private constructor(url: URL, token: string, sink: Sink) {
    this.url = url;
    this.token = token;
    this.sink = sink;
  }

  static async connect(url: URL, token: string, sink: Sink): Promise<HttpClient> {
    const client = new HttpClient(url, token, sink);
    client.session = (
      (await json(await client.call('POST', 'sessions', undefined, AbortSignal.timeout(GREETING_MS)))) as { id: string }
    ).id;
    return client;
  }

  async execute({ text: sql, origin, directory, sequential, untilIdle }: Script): Promise<boolean> {
    if (this.isInterrupted) return true;
    this.cancellation = new AbortController();
    const { signal } = this.cancellation;
    // Another machine does not have our folders.
    const here = isLoopback(this.url.hostname) ? directory : undefined;
    const body: SqlRequest = { sql, origin, directory: here, sequential, until_idle: untilIdle, session: this.session };
    try {
      for await (const line of receive<StreamLine>(await this.call('POST', 'sql/stream', body, signal))) {
        if (line.kind === 'result') return line.ok;
        await this.sink(line);
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    if (signal.aborted) return this.isInterrupted;
    throw new PenstockError(`${this.url.origin} went away before it had answered.`);
  }

  async wait(): Promise<boolean> {
    return true;
  }

  async progress(): Promise<Progress[]> {
    return [];
  }

  interrupt(): Promise<void> {
    this.isInterrupted = true;
    return this.cancel();
  }

  async cancel(): Promise<void> {
    this.cancellation.abort();
  }

  async close(): Promise<void> {
    await this.call('DELETE', `sessions/${this.session}`, undefined, AbortSignal.timeout(GREETING_MS)).catch(() => {});
  }

  /** Not `fetch`, which gives up on an answer after five minutes. */
  private async call(method: string, path: string, body?: SqlRequest, signal?: AbortSignal): Promise<IncomingMessage> {
    const { url, token } = this;
    const request = (url.protocol === 'https:' ? secureRequest : plainRequest)(
      `${url.origin}${url.pathname.replace(/\/$/, '')}/v1/${path}`,
      {
        method,
        signal,
        headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
      },
    );
    request.on('error', () => {}).end(body && JSON.stringify(body));
    const [response] = (await once(request, 'response').catch((error: unknown) => {
      throw new PenstockError(
        `${url.origin} cannot be reached: ${signal?.aborted ? 'it does not answer' : messageOf(error)}`,
      );
    })) as [IncomingMessage];
    if ((response.statusCode ?? 0) < 300) return response;
    const answer = (await json(response).catch(() => undefined)) as { error?: { message?: string } } | undefined;
    throw new PenstockError(answer?.error?.message ?? `${url.origin} answered with status ${response.statusCode}.`);
  }
}
