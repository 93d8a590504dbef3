import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import { BackendMessageCode, FrontendMessageCode, PostgresConnection, ServerStep } from 'pg-gateway';
import { bytesOf } from '../../settings/settings.ts';
import type { Listener, Service } from '../service.ts';
import type { Access } from '../tokens.ts';
import { Conversation } from './conversation.ts';
import { Frames } from './frames.ts';
import { backendKey, errorOf, PgError, strings } from './messages.ts';
import { Outbox } from './outbox.ts';

const MOST_CONNECTIONS = 200;
/** The rest are logging in, being refused, or cancelling a statement. */
const MOST_SOCKETS = 2 * MOST_CONNECTIONS;
/** A client whose machine has gone must not keep its transaction for hours. */
const SOCKET_OPTIONS = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };
const LOGIN_MS = 30_000;
const LOGIN_BYTES = 10_000;
const KEY_BYTES = 8;
/** What a first message has in the place of a protocol version. */
const OPENINGS = { cancel: 80877102, tls: 80877103, gssapi: 80877104 };

const PARAMETERS = Object.entries({
  server_version: '15.0 (Penstock)',
  server_encoding: 'UTF8',
  client_encoding: 'UTF8',
  DateStyle: 'ISO, MDY',
  IntervalStyle: 'postgres',
  TimeZone: 'UTC',
  integer_datetimes: 'on',
  standard_conforming_strings: 'on',
});

interface Login {
  readonly access: Access;
  readonly frames: Frames;
  /** Its last message, unsent. */
  readonly ready: Uint8Array;
}

/** The library's startup and login. We read the socket for it, since it takes messages of any size. */
class Handshake extends PostgresConnection {
  override async init(): Promise<void> {}
}

class PostgresListener implements Listener {
  port = 0;
  private readonly service: Service;
  private readonly secureContext: SecureContext | undefined;
  private readonly server = createServer(SOCKET_OPTIONS, (socket) => this.accept(socket));
  private readonly clients = new Map<Socket, Promise<void>>();
  /** By the keys that cancel their statements. */
  private readonly conversations = new Map<string, Conversation>();
  private loggedIn = 0;

  constructor(service: Service) {
    this.service = service;
    this.secureContext = service.tls && createSecureContext(service.tls);
    this.server.maxConnections = MOST_SOCKETS;
  }

  async listen(port: number): Promise<this> {
    await once(this.server.listen(port, this.service.settings.host), 'listening');
    this.server.on('error', (error) => this.service.log.error(error.message));
    this.port = (this.server.address() as AddressInfo).port;
    return this;
  }

  async close(): Promise<void> {
    this.server.close();
    for (const socket of this.clients.keys()) socket.destroy();
    await Promise.all(this.clients.values());
  }

  private accept(socket: Socket): void {
    const outbox = new Outbox(socket);
    const served = this.serve(outbox)
      .catch((error: unknown) => outbox.add(errorOf(error, '', 'FATAL')))
      .then(() => outbox.flush())
      .finally(() => {
        outbox.socket.destroy();
        this.clients.delete(socket);
      });
    this.clients.set(socket, served);
  }

  private async serve(outbox: Outbox): Promise<void> {
    const impatience = setTimeout(() => outbox.socket.destroy(), LOGIN_MS);
    const login = await this.logIn(outbox).finally(() => clearTimeout(impatience));
    if (!login) return;
    if (this.loggedIn >= MOST_CONNECTIONS)
      throw new PgError('53300', `${MOST_CONNECTIONS} connections are open. Close one first.`);
    this.loggedIn++;
    await this.converse(outbox, login).finally(() => this.loggedIn--);
  }

  private async converse(outbox: Outbox, login: Login): Promise<void> {
    const { engine, settings } = this.service;
    const key = randomBytes(KEY_BYTES);
    const conversation = await Conversation.open(engine, login.access, outbox);
    this.conversations.set(key.toString('hex'), conversation);
    outbox.socket.on('close', () => void conversation.close());
    try {
      const statuses = PARAMETERS.map((pair) => strings(BackendMessageCode.ParameterStatus, ...pair));
      outbox.add(...statuses, backendKey(key), login.ready);
      await outbox.flush();
      for (const mostBytes = bytesOf(settings.max_request_size); ; ) {
        const frame = await login.frames.next(true, mostBytes);
        if (!frame || frame[0] === FrontendMessageCode.Terminate) return;
        await conversation.handle(frame);
      }
    } finally {
      this.conversations.delete(key.toString('hex'));
      await conversation.close();
    }
  }

  /** Gives undefined for a client that is refused, or only came to cancel. */
  private async logIn(outbox: Outbox): Promise<Login | undefined> {
    const { tokens, log } = this.service;
    const { secureContext } = this;
    let access: Access | undefined;
    const validateCredentials = ({ password }: { password: string }): boolean => {
      access = tokens.accessOf(password);
      log.info({ access: access ?? 'refused', ip: outbox.socket.remoteAddress }, 'login');
      return access !== undefined;
    };
    const handshake = new Handshake(new TransformStream(), {
      auth: { method: 'password', getClearTextPassword: () => '', validateCredentials },
    });
    for (let frames = new Frames(outbox.socket); ; ) {
      await outbox.flush();
      const frame = await frames.next(handshake.hasStarted, LOGIN_BYTES);
      if (!frame) return undefined;
      const opening = handshake.hasStarted ? undefined : frame.readInt32BE(4);
      const lacksTls = secureContext && !(outbox.socket instanceof TLSSocket);
      if (opening === OPENINGS.cancel)
        return void (await this.conversations.get(frame.toString('hex', 8))?.session.cancel());
      if (opening === OPENINGS.tls && lacksTls) {
        outbox.socket.removeAllListeners('data').write('S');
        // Whatever came in the clear after the request is left behind.
        outbox.socket = new TLSSocket(outbox.socket, { isServer: true, secureContext });
        frames = new Frames(outbox.socket);
      } else if (opening === OPENINGS.tls || opening === OPENINGS.gssapi) outbox.add(Buffer.from('N'));
      else if (lacksTls) throw new PgError('28000', 'This server takes only TLS.');
      else {
        // A copy, since the library reads from the start of a view's buffer.
        for await (const reply of handshake.handleClientMessage(new Uint8Array(frame))) {
          if (!(reply instanceof Uint8Array)) return undefined;
          if (access && handshake.state.step === ServerStep.ReadyForQuery) return { access, frames, ready: reply };
          outbox.add(reply);
        }
      }
    }
  }
}

export function listen(service: Service, port: number): Promise<Listener> {
  return new PostgresListener(service).listen(port);
}
