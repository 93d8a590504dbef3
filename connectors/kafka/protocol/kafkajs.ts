// Every use of kafkajs's internals is in this file, and holds for the version that package.json pins.
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type * as Kafkajs from 'kafkajs';
import type { Security } from '../security.ts';
import type { ClientSettings } from '../settings.ts';
import { type Address, addressLabel, type VersionRanges } from './requests.ts';

export type { Consumer, Producer } from 'kafkajs';

interface RequestQueue {
  readonly pending: readonly unknown[];
  scheduleCheckPendingRequests(): void;
}

interface Internal {
  readonly requestQueue: {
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

const load = createRequire(import.meta.url);
let loaded: Internals | undefined;

function internals(): Internals {
  if (loaded) return loaded;
  const queue: RequestQueue = load('kafkajs/src/network/requestQueue').prototype;
  const schedule = queue.scheduleCheckPendingRequests;
  // Left alone, it re-arms a timer without end while nothing is pending.
  queue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
    if (this.pending.length > 0) schedule.call(this);
  };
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
    this.connection = new (internals().Connection)({
      ...options,
      // It writes into this object.
      sasl: sasl && { ...sasl },
      logger: silent,
      socketFactory: ({ onConnect }: { onConnect(): void }) => openSocket(onConnect),
      requestTimeout: options.connectionTimeout,
      enforceRequestTimeout: false,
    });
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

/** A paused consumer wakes this often at least, which is how long it takes to stop. */
const PAUSED_MS = 500;
/** Within this time, a group notices that its topic has more partitions. */
const METADATA_MS = 30_000;
const CONNECT_MS = 10_000;
/** The runtime waits outages out. These are for a coordinator that is starting or has moved. */
const RETRY = { retries: 6, initialRetryTime: 50, restartOnFailure: async () => false };

/** kafkajs's own client, for consumer groups. Its `disconnect` can wait long, and be undone by a join under way, so `close` cuts its sockets. */
export class GroupClient {
  private readonly kafkajs: typeof Kafkajs = load('kafkajs');
  private readonly kafka: Kafkajs.Kafka;
  private readonly sessionMs: number;
  private readonly sockets = new Set<Socket>();
  private isClosed = false;

  constructor({ servers, clientId, ssl, sasl }: ClientSettings, sessionMs: number) {
    internals();
    const connect: Kafkajs.ISocketFactory = load('kafkajs/src/network/socketFactory')();
    this.sessionMs = sessionMs;
    this.kafka = new this.kafkajs.Kafka({
      brokers: servers.map(addressLabel),
      clientId,
      ssl,
      sasl: sasl && ({ ...sasl } as Kafkajs.SASLOptions),
      connectionTimeout: CONNECT_MS,
      requestTimeout: sessionMs + CONNECT_MS,
      retry: RETRY,
      logLevel: this.kafkajs.logLevel.NOTHING,
      socketFactory: (options) => {
        if (this.isClosed) throw new Error('the connection was closed');
        const socket = connect(options).once('close', () => this.sockets.delete(socket));
        this.sockets.add(socket);
        return socket;
      },
    });
  }

  /** `partitionCount` gives what the consumer knew when it last joined. It joins again if that changes. */
  consumer(
    groupId: string,
    heartbeatMs: number,
  ): { consumer: Kafkajs.Consumer; partitionCount(topic: string): number } {
    let cluster: Kafkajs.Cluster | undefined;
    const roundRobin: Kafkajs.PartitionAssigner = (context) => {
      ({ cluster } = context);
      // It deals partitions in the order that the broker lists them, which is no order.
      const findTopicPartitionMetadata = (topic: string): Kafkajs.PartitionMetadata[] =>
        context.cluster
          .findTopicPartitionMetadata(topic)
          .toSorted((left, right) => left.partitionId - right.partitionId);
      return this.kafkajs.PartitionAssigners.roundRobin({
        ...context,
        cluster: { findTopicPartitionMetadata } as Kafkajs.Cluster,
      });
    };
    const consumer = this.kafka.consumer({
      groupId,
      partitionAssigners: [roundRobin],
      sessionTimeout: this.sessionMs,
      // A member rejoins at once, whatever it is loading.
      rebalanceTimeout: this.sessionMs,
      heartbeatInterval: heartbeatMs,
      maxWaitTimeInMs: Math.min(PAUSED_MS, Math.ceil(heartbeatMs / 2)),
      metadataMaxAge: METADATA_MS,
      allowAutoTopicCreation: false,
      retry: RETRY,
    });
    return { consumer, partitionCount: (topic) => cluster?.findTopicPartitionMetadata(topic).length ?? 0 };
  }

  producer(): Kafkajs.Producer {
    const createPartitioner = this.kafkajs.Partitioners.DefaultPartitioner;
    return this.kafka.producer({ createPartitioner, allowAutoTopicCreation: false });
  }

  close(): void {
    this.isClosed = true;
    for (const socket of this.sockets) socket.destroy(new Error('the connection was closed'));
  }
}
