import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** Stands between a client and a server on loopback, for one test, and breaks their connections. */
export class TcpProxy {
  port;
  /** Nothing passes, in either direction, and nothing is closed. */
  isStalled = false;
  #sockets = new Set();
  #trap;

  static async open(serverPort) {
    const proxy = new TcpProxy();
    const listener = createServer({ noDelay: true }, (client) =>
      proxy.#join(client, connect({ port: serverPort, host: '127.0.0.1', noDelay: true })),
    );
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    proxy.port = listener.address().port;
    onTestFinished(() => {
      listener.close();
      proxy.cutAll();
    });
    return proxy;
  }

  /**
   * Cuts the client off when it next sends bytes that `isWanted(bytes, sent)` accepts; `sent` is all that it has sent
   * before them, as Latin-1. The server's side stays open, as when a network fails. Resolves once that has happened.
   * - `lost`: the server never gets those bytes.
   * - `unanswered`: it gets them, and the cut comes with its answer.
   * - `late`: it gets them some time after the cut.
   */
  cutAt(isWanted, fate) {
    return new Promise((sprung) => {
      this.#trap = { isWanted, fate, sprung };
    });
  }

  cutAll() {
    for (const socket of this.#sockets) socket.destroy();
  }

  #join(client, server) {
    let [sent, isCut] = ['', false];
    for (const [socket, other] of [
      [client, server],
      [server, client],
    ]) {
      this.#sockets.add(socket.on('error', () => {}));
      socket.on('close', () => isCut || this.isStalled || other.end());
    }
    server.on('data', (bytes) => isCut || this.isStalled || client.write(bytes));
    client.on('data', (bytes) => {
      if (isCut || this.isStalled) return;
      if (!this.#trap?.isWanted(bytes, sent)) {
        sent += bytes.toString('latin1');
        server.write(bytes);
        return;
      }
      const { fate, sprung } = this.#trap;
      const cut = () => sprung(client.destroy());
      this.#trap = undefined;
      isCut = true;
      if (fate === 'unanswered') server.once('data', cut).write(bytes);
      else cut();
      if (fate === 'late') setTimeout(() => server.write(bytes), 400);
    });
  }
}
