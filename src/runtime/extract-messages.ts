import { Failure } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { type Parcel, type SchemaLookup, seekStatement } from '../core/message.ts';
import type { Part } from '../core/part.ts';
import type { Anchors, MessageSlice, StreamRead } from '../core/source.ts';
import type { Account } from './credits.ts';
import { MessagePart } from './message-part.ts';
import type { ScannedMessages } from './worker-messages.ts';
import type { RemoteScanner } from './worker-pool.ts';

export interface MessageContext {
  readonly scanner: RemoteScanner;
  readonly account: Account;
  readonly fieldCount: number;
  readonly pipelineName: string;
  readonly lookUpSchema: SchemaLookup | undefined;
}

export interface Turn {
  /** Starts the work ahead of its turn. */
  begin(): void;
  complete(emit: (part: Part) => void): Promise<void>;
}

/** Turns slices of messages into parts. No message spans two slices, so all are scanned side by side. */
export class MessageExtraction {
  private readonly context: MessageContext;
  private readonly signal: AbortSignal;
  private readonly schemas = new Map<number, Promise<Json>>();

  constructor(context: MessageContext, signal: AbortSignal) {
    this.context = context;
    this.signal = signal;
  }

  turnFor(event: MessageSlice | Anchors): Turn {
    if (event.kind === 'anchors') {
      const { fieldCount } = this.context;
      // Given in one go, so that they fall into one commit.
      const complete: Turn['complete'] = async (emit) => {
        for (const read of event.reads) emit(this.charged(MessagePart.anchor(read, fieldCount), 0));
      };
      return { begin: () => {}, complete };
    }
    const { length } = event.parcel.bytes;
    let first: Promise<ScannedMessages> | undefined;
    const begin = (): Promise<ScannedMessages> => {
      if (first) return first;
      first = this.scan(event.parcel);
      // Its failure is met when its turn comes.
      first.catch(() => {});
      return first;
    };
    return { begin, complete: async (emit) => this.complete(event.read, await begin(), length, emit) };
  }

  private async complete(
    read: StreamRead,
    first: ScannedMessages,
    length: number,
    emit: (part: Part) => void,
  ): Promise<void> {
    const { account, pipelineName } = this.context;
    for (let scanned = first, left = length; !this.signal.aborted; ) {
      const { rest, damage, end } = scanned;
      emit(this.charged(new MessagePart(read, scanned), left - (rest?.bytes.length ?? 0)));
      if (damage) {
        const skip = seekStatement(pipelineName, read.name, damage.resume);
        throw new Failure('fatal', `${read.name}, offset ${end}: ${damage.message}. To pass over it, run ${skip}.`);
      }
      if (!rest) break;
      left = rest.bytes.length;
      await account.room();
      if (!this.signal.aborted) scanned = await this.scan(rest);
    }
    account.scanned(length);
  }

  private charged(part: Part, read: number): Part {
    this.context.account.hold(part.weight, read);
    return part;
  }

  private async scan(first: Parcel): Promise<ScannedMessages> {
    const schemas = new Map<number, Json>();
    for (let parcel = first; ; ) {
      const result = await this.context.scanner.scanMessages({ parcel, schemas });
      if (!('unknownSchemas' in result)) return result;
      for (const id of result.unknownSchemas) schemas.set(id, await this.schema(id));
      this.signal.throwIfAborted();
      parcel = result.parcel;
    }
  }

  private schema(id: number): Promise<Json> {
    const schema = this.schemas.get(id) ?? (this.context.lookUpSchema as SchemaLookup)(id, this.signal);
    this.schemas.set(id, schema);
    return schema;
  }
}
