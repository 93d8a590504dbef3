import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { start } from './command.ts';

export const READY = /"msg":"ready"}\n/;

/** Starts the built `penstock serve` in a Folder, on free ports of loopback, and waits until it is ready. */
export async function serve(folder, args = [], options = {}) {
  const started = start(['serve', '--port', '0', ...args], { cwd: folder.root, ...options });
  await expect.poll(() => started.output.stderr, { timeout: 40_000 }).toMatch(READY);
  return clientOf(folder, started);
}

/** Talks to a daemon that has logged `READY`. */
export function clientOf(folder, started) {
  const logs = () =>
    started.output.stderr
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const { url, pg_port: pgPort } = logs().find(({ msg }) => msg === 'ready');
  const [token, readOnlyToken] = ['token', 'read-only-token'].map((name) =>
    readFileSync(folder.path('.penstock/control', name), 'utf8').trim(),
  );

  /** `route` is such as 'GET /v1/server'. Gives the status, and the body as JSON or text. */
  async function call(route, body, { as = token, signal } = {}) {
    const [method, path] = route.split(' ');
    const headers = { authorization: `Bearer ${as}`, ...(body && { 'content-type': 'application/json' }) };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body), signal });
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  }

  /** The last result's rows. A failure is thrown. */
  async function sql(text, options) {
    const { body } = await call('POST /v1/sql', { sql: text }, options);
    if (body.error) throw new Error(body.error.message);
    return body.results.at(-1)?.rows;
  }

  return { ...started, url, pgPort, token, readOnlyToken, logs, call, sql };
}
