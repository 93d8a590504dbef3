import { connect, isIP, type Socket } from 'node:net';
import { recycle } from '../../../src/core/buffers.ts';
import { codeOf, Failure, messageOf } from '../../../src/core/errors.ts';
import { isTlsRefusal } from '../../../src/core/tls.ts';
import type { Security } from '../security.ts';
import { Frames } from './frames.ts';
import { describeCode, isLoginRefusal, Link } from './kafkajs.ts';
import { type Address, addressLabel, apiVersions, type Request, type VersionRanges } from './requests.ts';
import { WireReader, WireWriter } from './wire.ts';

export interface Client extends Security {
  readonly clientId: string;
}

const INVALID_SESSION_TIMEOUT = 26;
const CONNECT_TIMEOUT_MS = 10_000;
/** A broker that sends nothing for this long, with a request unanswered, is taken for lost. */
const SILENCE_MS = 30_000;

/** Every socket reads into this. A new buffer for each read would keep the collector busy. */
const arriving = Buffer.allocUnsafeSlow(512 * 1024);

/** The failure for an error code in an answer about `subject`. */
export function refusal(code: number, subject: string): Failure {
  // Those that kafkajs does not know, and a reader can meet, are about topic ids, and pass with fresh metadata.
  const { type, retriable } = describeCode(code) ?? { type: `error ${code}`, retriable: true };
  if (type.endsWith('AUTHORIZATION_FAILED'))
    return new Failure('fatal', `Kafka does not allow this user access to ${subject} (${type}).`);
  const mayPass =
    retriable || ['UNKNOWN', 'REPLICA_NOT_AVAILABLE', 'BROKER_NOT_AVAILABLE', 'OFFSET_OUT_OF_RANGE'].includes(type);
  return new Failure(mayPass ? 'retry' : 'fatal', `Kafka answered ${type} for ${subject}`);
}

/** The failure for an error of kafkajs's own client, which wraps a broker's answer in its retries. */
export function failureOf(error: unknown, { sasl }: Security, subject: string): Failure {
  if (error instanceof Failure) return error;
  const { code, cause } = error as { code?: unknown; cause?: unknown };
  if (cause) return failureOf(cause, { sasl }, subject);
  if (code === INVALID_SESSION_TIMEOUT)
    return new Failure(
      'fatal',
      "cluster_session_seconds is outside the broker's group.min.session.timeout.ms and group.max.session.timeout.ms.",
    );
  const refused = typeof code === 'number' ? refusal(code, subject) : undefined;
  if (refused && describeCode(code as number)?.type.endsWith('AUTHORIZATION_FAILED')) return refused;
  return new Failure(
    'retry',
    refused?.message ?? `Kafka's ${subject} cannot be reached: ${withoutPassword(messageOf(error), sasl)}`,
  );
}

function withoutPassword(text: string, sasl: Security['sasl']): string {
  return sasl ? text.replaceAll(sasl.password, '***') : text;
}

/** One connection, opened on first use. Its errors are `Failure`s, and after one it stays closed. */
export class Broker {
  private readonly address: Address;
  private readonly client: Client;
  private opening: Promise<Link> | undefined;
  private socket: Socket | undefined;
  private versions: VersionRanges | undefined;
  private isEnded = false;

  constructor(address: Address, client: Client) {
    this.address = address;
    this.client = client;
  }

  get isClosed(): boolean {
    return this.isEnded || this.socket?.writable === false;
  }

  async send<Answer>(request: Request<Answer>): Promise<Answer> {
    try {
      this.opening ??= this.open();
      const link = await this.opening;
      const { minVersion = 0, maxVersion = -1 } = this.versions?.[request.apiKey] ?? {};
      const version = request.versions.find((each) => each >= minVersion && each <= maxVersion);
      if (version !== undefined) return await this.exchange(link, request, version);
      throw new Failure(
        'fatal',
        `${this.label} has no version of ${request.name} that Penstock uses. It needs Kafka 2.3 or later.`,
      );
    } catch (error) {
      this.close();
      throw error instanceof Failure ? error : this.failureOf(error);
    }
  }

  close(): void {
    this.isEnded = true;
    // kafkajs fails its requests only on an error.
    this.socket?.destroy(new Error('the connection was closed'));
  }

  private get label(): string {
    return `Kafka at ${addressLabel(this.address)}`;
  }

  private async open(): Promise<Link> {
    const { address, client } = this;
    const tls = client.ssl && (await import('node:tls'));
    if (this.isEnded) throw new Error('the connection was closed');
    const frames = new Frames();
    const callback = (length: number): boolean => {
      try {
        for (const answer of frames.add(arriving.subarray(0, length))) link.receive(answer);
      } catch (error) {
        this.socket?.destroy(error as Error);
      }
      return true;
    };
    const openSocket = (onConnect: () => void): Socket => {
      const options = { host: address.host, port: address.port, onread: { buffer: arriving, callback } };
      const servername = isIP(address.host) ? undefined : address.host;
      const socket = tls
        ? tls.connect({ ...options, ...client.ssl, servername }, onConnect)
        : connect(options, onConnect);
      this.socket = socket;
      // An idle connection is closed too, and its owner opens another.
      return socket.setNoDelay().setTimeout(SILENCE_MS, () => socket.destroy(new Error('it does not answer')));
    };
    const { clientId, sasl } = client;
    const link = new Link({ ...address, clientId, sasl, connectionTimeout: CONNECT_TIMEOUT_MS, openSocket });
    await link.connect();
    this.versions = await this.exchange(link, apiVersions, 0);
    await link.logIn(this.versions);
    return link;
  }

  private async exchange<Answer>(link: Link, request: Request<Answer>, version: number): Promise<Answer> {
    const isFlexible = version >= (request.firstFlexible ?? Number.POSITIVE_INFINITY);
    // The first tags on each side are the header's, which kafkajs does not know of.
    const out = new WireWriter(isFlexible).tags();
    request.write(out, version);
    const payload = await link.exchange(request.name, request.apiKey, version, out.tags().finish());
    const input = new WireReader(payload, isFlexible);
    input.tags();
    const answer = request.read(input, version);
    recycle([payload.buffer as ArrayBuffer]);
    return answer;
  }

  private failureOf(error: unknown): Failure {
    const { sasl } = this.client;
    const said =
      messageOf(error)
        .replace(/^Connection error: /, '')
        .trim() ||
      codeOf(error) ||
      'no reason given';
    const reason = withoutPassword(said, sasl);
    if (isLoginRefusal(error))
      return new Failure('fatal', `${this.label} refused the login of ${sasl?.username}: ${reason}`);
    if (isTlsRefusal(codeOf(error) ?? '')) return new Failure('fatal', `TLS with ${this.label} failed: ${reason}`);
    const hint = /Closed connection|Kafka's protocol|before secure/.test(reason)
      ? ' (if this persists, check SECURITY_PROTOCOL)'
      : '';
    return new Failure('retry', `${this.label} cannot be reached: ${reason}${hint}`);
  }
}
