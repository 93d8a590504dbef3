// Every use of kafkajs's internals is in this file, and holds for the version that package.json pins.
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { Security } from '../security.ts';
import type { Address, VersionRanges } from './requests.ts';

interface Internal {
  readonly requestQueue: {
    readonly pending: readonly unknown[];
    scheduleCheckPendingRequests(): void;
    fulfillRequest(response: { correlationId: number; payload: Buffer; size: number }): void;
  };
  connect(): Promise<unknown>;
  setVersions(versions: VersionRanges): void;
  setSupportAuthenticationProtocol(isSupported: boolean): void;
  authenticate(): Promise<void>;
  send(exchange: object): Promise<unknown>;
}

export interface LinkOptions extends Address, Pick<Security, 'sasl'> {
  readonly clientId: string;
  readonly connectionTimeout: number;
  /** Gives a socket that emits no data: its answers go to `receive`. */
  openSocket(onConnect: () => void): Socket;
}

interface Internals {
  readonly Connection: new (options: object) => Internal;
  readonly Encoder: new () => { writeBuffer(bytes: Buffer): unknown };
  readonly errorCodes: readonly { readonly code: number; readonly type: string; readonly retriable: boolean }[];
}

let loaded: Internals | undefined;

function internals(): Internals {
  if (loaded) return loaded;
  const load = createRequire(import.meta.url);
  loaded = {
    Connection: load('kafkajs/src/network/connection'),
    Encoder: load('kafkajs/src/protocol/encoder'),
    errorCodes: load('kafkajs/src/protocol/error').errorCodes,
  };
  return loaded;
}

const ignore = (): void => {};
/** Its errors reach the caller anyway, and its logs could hold what is secret. */
const silent = { namespace: (): unknown => silent, debug: ignore, info: ignore, warn: ignore, error: ignore };

export function describeCode(code: number): Internals['errorCodes'][number] | undefined {
  return internals().errorCodes.find((each) => each.code === code);
}

/** Whether the broker refused a login. kafkajs gives the same error when the connection is lost during one. */
export function isLoginRefusal(error: unknown): boolean {
  const { name, type, message } = error as Error & { type?: string };
  if (name !== 'KafkaJSSASLAuthenticationError')
    return type === 'UNSUPPORTED_SASL_MECHANISM' || type === 'ILLEGAL_SASL_STATE';
  return !/Closed connection|Connection error|Not connected/.test(message);
}

/** A kafkajs connection, which logs in, logs in again before its session ends, and pairs answers with requests. */
export class Link {
  private readonly connection: Internal;

  constructor({ openSocket, sasl, ...options }: LinkOptions) {
    const connection = new (internals().Connection)({
      ...options,
      // It writes into this object.
      sasl: sasl && { ...sasl },
      logger: silent,
      socketFactory: ({ onConnect }: { onConnect(): void }) => openSocket(onConnect),
      requestTimeout: options.connectionTimeout,
      enforceRequestTimeout: false,
    });
    const queue = connection.requestQueue;
    const schedule = queue.scheduleCheckPendingRequests.bind(queue);
    // Left alone, it re-arms a timer without end while nothing is pending.
    queue.scheduleCheckPendingRequests = () => queue.pending.length > 0 && schedule();
    this.connection = connection;
  }

  /** Takes an answer, without its length. kafkajs's own reading takes any length on trust, and copies twice. */
  receive(answer: Buffer): void {
    const correlationId = answer.readInt32BE(0);
    this.connection.requestQueue.fulfillRequest({ correlationId, payload: answer.subarray(4), size: answer.length });
  }

  async connect(): Promise<void> {
    await this.connection.connect();
  }

  logIn(versions: VersionRanges): Promise<void> {
    this.connection.setVersions(versions);
    this.connection.setSupportAuthenticationProtocol(true);
    return this.connection.authenticate();
  }

  /** Sends what follows the client id in a request, and gives what follows the correlation id in its answer. */
  exchange(apiName: string, apiKey: number, apiVersion: number, body: Buffer): Promise<Buffer> {
    return this.connection.send({
      request: { apiName, apiKey, apiVersion, encode: () => new (internals().Encoder)().writeBuffer(body) },
      response: { decode: (payload: Buffer) => ({ payload }), parse: ({ payload }: { payload: Buffer }) => payload },
    }) as Promise<Buffer>;
  }
}
