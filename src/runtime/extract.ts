import { isDeepStrictEqual } from 'node:util';
import { Observable, type OperatorFunction, type Subscriber } from 'rxjs';
import { concatenate, recycle } from '../core/buffers.ts';
import { MAX_RECORD_BYTES } from '../core/format.ts';
import type { Json } from '../core/json.ts';
import type { Part } from '../core/part.ts';
import { Signal } from '../core/signal.ts';
import type { CaughtUp, Slice, SourceEvent, StreamProblem, StreamRead } from '../core/source.ts';
import type { Place } from '../core/stream.ts';
import { GroupExtraction } from './extract-groups.ts';
import { type MessageContext, MessageExtraction, type Turn } from './extract-messages.ts';
import { TextPart } from './text-part.ts';
import type { Scanned } from './worker-messages.ts';

export type Extracted = Part | CaughtUp;

/** How far a read has been scanned. */
interface Track {
  place: Place;
  /** The stream's records before `place`. */
  records: number;
  /** Bytes from `place` on that are not yet a whole record. */
  carried: Uint8Array<ArrayBuffer>[];
  /** How many bytes a scan last failed to find a record in. */
  stuckAt: number;
  /** Its first slice is done, so what was detected in that can be assumed for the next. */
  isUnderWay: boolean;
  problem?: StreamProblem;
}

interface Job {
  readonly slice: Slice;
  readonly length: number;
  readonly track: Track;
  readonly isFirst: boolean;
  /** A scan made on the guess that the slice starts with a record, in this state. */
  early?: { readonly state: Json | undefined; readonly scanned: Promise<Scanned> };
}

export interface ExtractContext extends MessageContext {
  /** How many slices may be scanned ahead of their turn. */
  readonly window: number;
  recordsBefore(read: StreamRead): number;
  warn(message: string): void;
}

/**
 * Turns slices into parts, in order. Slices are scanned side by side on the guess that each starts
 * with a record; where the one before ends inside a record, the two are scanned again as one.
 */
export function extract(context: ExtractContext): OperatorFunction<SourceEvent, Extracted> {
  return (source) =>
    new Observable((subscriber) => {
      const sequencer = new Sequencer(context, subscriber);
      sequencer.run().catch((error: unknown) => subscriber.error(error));
      return source.subscribe({
        next: (event) => sequencer.add(event),
        error: (error) => sequencer.end(() => subscriber.error(error)),
        complete: () => sequencer.end(() => subscriber.complete()),
      });
    });
}

function lengthOf(pieces: readonly Uint8Array[]): number {
  return pieces.reduce((sum, piece) => sum + piece.length, 0);
}

class Sequencer {
  private readonly context: ExtractContext;
  private readonly subscriber: Subscriber<Extracted>;
  private readonly queue: (Job | CaughtUp | Turn)[] = [];
  private readonly messages: MessageExtraction;
  private readonly groups: GroupExtraction;
  private readonly tracks = new WeakMap<StreamRead, Track>();
  private readonly wake = new Signal();
  private finish: (() => void) | undefined;

  constructor(context: ExtractContext, subscriber: Subscriber<Extracted>) {
    this.context = context;
    this.subscriber = subscriber;
    const closing = new AbortController();
    this.messages = new MessageExtraction(context, closing.signal);
    this.groups = new GroupExtraction(context.scanner, context.account, closing.signal);
    subscriber.add(() => {
      closing.abort();
      this.wake.raise();
    });
  }

  add(event: SourceEvent): void {
    if (event.kind === 'caught-up') this.queue.push(event);
    else if (event.kind === 'group' || event.kind === 'groups-end') this.queue.push(this.groups.turnFor(event));
    else if (event.kind !== 'slice') this.queue.push(this.messages.turnFor(event));
    else {
      const known = this.tracks.get(event.read);
      const track = known ?? {
        place: event.read.from,
        records: this.context.recordsBefore(event.read),
        carried: [],
        stuckAt: 0,
        isUnderWay: false,
      };
      this.tracks.set(event.read, track);
      this.queue.push({ slice: event, length: event.bytes.length, track, isFirst: !known });
    }
    this.scanAhead();
    this.wake.raise();
  }

  /** What was read before the source ended, or failed, is still passed on. */
  end(finish: () => void): void {
    this.finish = finish;
    this.wake.raise();
  }

  async run(): Promise<void> {
    const { queue, subscriber } = this;
    while (!subscriber.closed) {
      const next = queue.shift();
      if (!next && this.finish) return this.finish();
      if (!next) await this.wake.wait();
      else if ('slice' in next) {
        await this.complete(next);
        this.context.account.scanned(next.length);
        this.scanAhead();
      } else if ('begin' in next) {
        await next.complete((part) => subscriber.next(part));
        this.scanAhead();
      } else subscriber.next(next);
    }
  }

  private scanAhead(): void {
    if (this.subscriber.closed) return;
    for (const job of this.queue.slice(0, this.context.window)) {
      if ('begin' in job) job.begin();
      if (!('slice' in job) || job.early) continue;
      const { track, slice } = job;
      if (!job.isFirst && (!track.isUnderWay || track.stuckAt > 0 || track.problem)) continue;
      job.early = { state: track.place.format, scanned: this.scan(slice.bytes, track, slice) };
      job.early.scanned.catch(() => {});
    }
  }

  private scan(bytes: Uint8Array<ArrayBuffer>, track: Track, slice: Slice): Promise<Scanned> {
    return this.context.scanner.scan({ bytes, state: track.place.format, final: slice.end === 'final' });
  }

  private scanCarried(track: Track, slice: Slice): Promise<Scanned> {
    const { carried } = track;
    const bytes = carried.length === 1 ? carried[0] : concatenate(carried);
    if (carried.length > 1) recycle(carried.map(({ buffer }) => buffer));
    return this.scan(bytes, track, slice);
  }

  private async complete({ slice, track, early }: Job): Promise<void> {
    let scanned = await early?.scanned;
    if (this.subscriber.closed || (track.problem && !slice.end)) return;
    if (track.problem) scanned = await this.scan(new Uint8Array(0), track, { ...slice, end: 'open' });
    else if (!scanned || track.carried.length > 0 || !isDeepStrictEqual(early?.state, track.place.format)) {
      const bytes = scanned?.bytes ?? slice.bytes;
      const length = lengthOf(track.carried) + bytes.length;
      track.carried.push(bytes);
      // A long record is tried again only each time its bytes have doubled, which keeps the work linear.
      if (!slice.end && length < track.stuckAt * 2 && length <= MAX_RECORD_BYTES) return;
      scanned = await this.scanCarried(track, slice);
    }
    while (this.emit(scanned, track, slice)) {
      await this.context.account.room();
      if (this.subscriber.closed) return;
      scanned = await this.scanCarried(track, slice);
    }
  }

  /** Passes a scan on, and says whether the same bytes have more to give. */
  private emit(scanned: Scanned, track: Track, { read, end }: Slice): boolean {
    const { bytes, consumed, stop, problem, warnings = [] } = scanned;
    if (problem && !track.problem) {
      const place = problem.line === undefined ? '' : `line ${track.place.line + problem.line}: `;
      track.problem = { status: problem.status, message: place + problem.message };
      read.cancel();
    }
    for (const warning of warnings) this.context.warn(`${read.name}: ${warning}`);
    const hasMore = stop === 'full';
    const outcome = end && !hasMore ? { pending: stop === 'pending', problem: track.problem } : undefined;
    const part = new TextPart(read, track.place, track.records, scanned, outcome);
    track.records += part.records.count;
    track.place = part.end;
    const isKept = consumed > 0 || part.records.count > 0 || outcome !== undefined;
    // The part may be freed before the rest of its bytes are scanned again.
    track.carried =
      outcome || consumed === bytes.length ? [] : [isKept ? concatenate([bytes.subarray(consumed)]) : bytes];
    track.stuckAt = hasMore || consumed * 2 > bytes.length ? 0 : bytes.length - consumed;
    track.isUnderWay = true;
    if (isKept) {
      this.context.account.hold(part.weight, consumed);
      this.subscriber.next(part);
    }
    return hasMore;
  }
}
