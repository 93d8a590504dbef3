import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { atEnd } from './lifetime.ts';

const PIECE_BYTES = 1500;

/** Stands between a client and a server on loopback, for one test, and breaks their connections. */
export class TcpProxy {
  port;
  /** Nothing passes, in either direction, and nothing is closed. */
  isStalled = false;
  /** If set, bytes are passed on in small pieces, and each waits for what this gives. Their order is kept. */
  hindrance;
  #sockets = new Set();
  #rewrite = (bytes) => bytes;
  #trap;

  static async open(serverPort) {
    const proxy = new TcpProxy();
    const listener = createServer({ noDelay: true }, (client) =>
      proxy.#join(client, connect({ port: serverPort, host: '127.0.0.1', noDelay: true })),
    );
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    proxy.port = listener.address().port;
    atEnd(() => {
      listener.close();
      proxy.cutAll();
    });
    return proxy;
  }

  /** For a Kafka broker. Answers name the port `advertised`, at first its own, so that clients come back. */
  static async openForKafka(brokerPort) {
    const proxy = await TcpProxy.open(brokerPort);
    const addressOf = (port) => Buffer.from([...Buffer.from('127.0.0.1'), 0, 0, port >> 8, port & 0xff]);
    proxy.advertised = proxy.port;
    proxy.#rewrite = (bytes) => {
      const at = bytes.indexOf(addressOf(brokerPort));
      if (at >= 0) addressOf(proxy.advertised).copy(bytes, at);
      return bytes;
    };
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
    const [toClient, toServer] = [client, server].map((socket) => this.#lineTo(socket));
    for (const [socket, other] of [
      [client, toServer],
      [server, toClient],
    ]) {
      this.#sockets.add(socket.on('error', () => {}));
      socket.on('close', () => {
        this.#sockets.delete(socket);
        if (!isCut && !this.isStalled) other.end();
      });
    }
    server.on('data', (bytes) => isCut || this.isStalled || toClient.write(this.#rewrite(bytes)));
    client.on('data', (bytes) => {
      if (isCut || this.isStalled) return;
      if (!this.#trap?.isWanted(bytes, sent)) {
        sent += bytes.toString('latin1');
        toServer.write(bytes);
        return;
      }
      const { fate, sprung } = this.#trap;
      const cut = () => sprung(client.destroy());
      this.#trap = undefined;
      isCut = true;
      if (fate === 'unanswered') {
        server.once('data', cut).once('close', cut);
        toServer.write(bytes);
      } else cut();
      if (fate === 'late') setTimeout(() => toServer.write(bytes), 400);
    });
  }

  #lineTo(socket) {
    let queue = Promise.resolve();
    const pass = async (bytes) => {
      let at = 0;
      for (; this.hindrance && at < bytes.length; at += PIECE_BYTES) {
        await this.hindrance();
        socket.write(bytes.subarray(at, at + PIECE_BYTES));
      }
      if (at < bytes.length) socket.write(bytes.subarray(at));
    };
    const enqueue = (step) => {
      queue = queue.then(step);
    };
    return { write: (bytes) => enqueue(() => pass(bytes)), end: () => enqueue(() => socket.end()) };
  }
}
