import { Observable, type Subscriber } from 'rxjs';
import { packMessages } from '../../../connectors/custom/parcel.ts';
import { BIGINT, TEXT } from '../../core/column-type.ts';
import { Failure, PenstockError } from '../../core/errors.ts';
import { partitionName } from '../../core/message.ts';
import { Signal } from '../../core/signal.ts';
import type { SourceContext, SourceDefinition, SourceEvent, StreamRead } from '../../core/source.ts';
import { START } from '../../core/stream.ts';
import type { Message, MessageSource } from '../api/contracts.ts';
import { guarded, NO_OPTIONS, POLL_MS } from './guard.ts';

/** Small pages are gathered into one slice for this long at most. */
const GATHER_MS = 50;

export function messagesDefinition(own: MessageSource): SourceDefinition {
  return {
    name: 'messages',
    options: NO_OPTIONS,
    defaultMode: 'continuous',
    hasPartitions: true,
    metadata: { stream: TEXT, position: BIGINT },
    create: async () => ({
      fingerprint: `messages:${own.id}`,
      locate: () => Promise.reject(new PenstockError("SET OFFSETS cannot move a program's own source.")),
      open: (context) =>
        new Observable((subscriber) => {
          new Poller(own, context, subscriber).run().then(
            () => subscriber.complete(),
            (error: unknown) => subscriber.error(error),
          );
        }),
    }),
  };
}

/** Reads the streams in turn, each only when the slice before has been paid for. */
class Poller {
  private readonly own: MessageSource;
  private readonly context: SourceContext;
  private readonly subscriber: Subscriber<SourceEvent>;
  private readonly cursors = new Map<string, { readonly read: StreamRead; position: number }>();
  private readonly wake = new Signal();
  private readonly closing = new AbortController();

  constructor(own: MessageSource, context: SourceContext, subscriber: Subscriber<SourceEvent>) {
    this.own = own;
    this.context = context;
    this.subscriber = subscriber;
    subscriber.add(
      own.changes?.subscribe({ next: () => this.wake.raise(), error: (error) => subscriber.error(error) }),
    );
    subscriber.add(() => {
      this.closing.abort();
      this.wake.raise();
    });
  }

  async run(): Promise<void> {
    const { own, context, subscriber } = this;
    while (!subscriber.closed) {
      let hasMore = false;
      for (const stream of await guarded(`Source ${own.id}`, async () => [...(await own.streams())]))
        if (!subscriber.closed && (await this.read(stream))) hasMore = true;
      if (hasMore) continue;
      subscriber.next({ kind: 'caught-up' });
      if (context.finite) return;
      await this.wake.wait(own.pollMs ?? POLL_MS);
    }
  }

  /** Passes on a slice of a stream, and says whether it may have more. */
  private async read(stream: string): Promise<boolean> {
    const { own, context, subscriber } = this;
    const cursor = this.cursors.get(stream) ?? this.cursorOf(stream);
    const from = cursor.position;
    const messages: Message[] = [];
    const deadline = Date.now() + GATHER_MS;
    let page: readonly Message[];
    let size = 0;
    do {
      page = await guarded(`Source ${own.id}`, () => own.read(stream, cursor.position, this.closing.signal));
      for (const { position, value } of page) {
        if (!Number.isSafeInteger(position) || position < cursor.position)
          throw new Failure(
            'fatal',
            `Source ${own.id} gave position ${position} of ${stream}, where one from ${cursor.position} up was due.`,
          );
        cursor.position = position + 1;
        size += (value?.length ?? 0) + 1;
        // The next read may fill the same buffer, or the same object.
        messages.push({ position, value: value instanceof Uint8Array ? Buffer.from(value) : value });
      }
    } while (page.length > 0 && size < context.credits.sliceBytes && Date.now() < deadline && !subscriber.closed);
    if (messages.length === 0) return false;
    const parcel = packMessages(messages, from);
    await context.credits.acquire(parcel.bytes.length);
    subscriber.next({ kind: 'messages', read: cursor.read, parcel });
    return page.length > 0;
  }

  /** A stream is shown as a topic of one partition. */
  private cursorOf(stream: string): { readonly read: StreamRead; position: number } {
    const name = partitionName(stream, 0);
    const from = this.context.ledger.checkpoints.get(name)?.horizon?.place ?? START;
    const read = { streamId: name, name, from, metadata: () => stream, mark: () => null, cancel() {}, finish() {} };
    const cursor = { read, position: from.position };
    this.cursors.set(stream, cursor);
    return cursor;
  }
}
