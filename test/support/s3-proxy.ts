import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { onTestFinished } from 'vitest';

/** Stands between Penstock and the test's S3 server, to note requests and to break them. */
export class S3Proxy {
  /** Each with its `method`, `key`, `query`, `headers`, the `start` of its range, and `isOver` once it is. */
  requests = [];
  sockets = new Set();
  /**
   * Called with each request, before it is passed on. It may give `cutAfter` or `stallAfter` a number
   * of the body's bytes, `drop` for request headers to leave out, or a `status`, `answerHeaders` and `body`
   * to answer with.
   */
  intercept = () => {};
  #server = createServer((request, response) => this.#relay(request, response));
  #target;
  #port = 0;

  static async open(endpoint) {
    const proxy = new S3Proxy();
    proxy.#target = endpoint;
    proxy.#server.on('connection', (socket) => {
      proxy.sockets.add(socket.on('close', () => proxy.sockets.delete(socket)));
    });
    await proxy.listen();
    onTestFinished(() => proxy.refuse());
    return proxy;
  }

  get endpoint() {
    return `http://127.0.0.1:${this.#port}`;
  }

  get gets() {
    return this.requests.filter(({ method, key }) => method === 'GET' && key);
  }

  get listings() {
    return this.requests.filter(({ key }) => !key);
  }

  async listen() {
    await once(this.#server.listen(this.#port, '127.0.0.1'), 'listening');
    this.#port = this.#server.address().port;
  }

  refuse() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #relay({ method, url, headers }, response) {
    const { pathname, searchParams } = new URL(url, this.endpoint);
    const key = decodeURIComponent(pathname.split('/').slice(2).join('/'));
    const start = Number(/\d+/.exec(headers.range)?.[0]);
    const noted = { method, key, query: Object.fromEntries(searchParams), headers, start };
    this.requests.push(noted);
    const { cutAfter, stallAfter, drop = [], status, body, answerHeaders } = (await this.intercept(noted)) ?? {};
    if (status) return response.writeHead(status, answerHeaders).end(body);
    const passed = Object.fromEntries(Object.entries(headers).filter(([name]) => !drop.includes(name)));
    const upstream = forward(this.#target, { method, path: url, headers: passed, agent: false }, (answer) => {
      let room = cutAfter ?? stallAfter;
      response.writeHead(answer.statusCode, answer.headers);
      if (room === undefined) return answer.pipe(response);
      answer.on('data', (chunk) => {
        const part = chunk.subarray(0, Math.max(0, room));
        room -= chunk.length;
        if (room < 0) answer.destroy();
        response.write(part, () => room < 0 && cutAfter !== undefined && response.socket?.end());
      });
      answer.on('end', () => room >= 0 && response.end());
    });
    response.on('close', () => {
      noted.isOver = true;
      upstream.destroy();
    });
    upstream.on('error', () => response.destroy()).end();
  }
}
