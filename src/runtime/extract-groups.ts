import { grouped } from '../core/names.ts';
import type { Part } from '../core/part.ts';
import type { GroupSlice, GroupsEnd, StreamProblem, StreamRead } from '../core/source.ts';
import type { Place } from '../core/stream.ts';
import type { Account } from './credits.ts';
import type { Turn } from './extract-messages.ts';
import { GroupPart } from './group-part.ts';
import type { DecodeStep } from './worker-messages.ts';
import type { RemoteGroup, RemoteScanner } from './worker-pool.ts';

/** How far a read has been decoded. */
interface Track {
  place: Place;
  problem?: StreamProblem;
}

/** Turns the groups of container files into parts. One worker decodes a group, a step ahead of need. */
export class GroupExtraction {
  private readonly scanner: RemoteScanner;
  private readonly account: Account;
  private readonly signal: AbortSignal;
  private readonly tracks = new WeakMap<StreamRead, Track>();

  constructor(scanner: RemoteScanner, account: Account, signal: AbortSignal) {
    this.scanner = scanner;
    this.account = account;
    this.signal = signal;
  }

  turnFor(event: GroupSlice | GroupsEnd): Turn {
    const { read } = event;
    const track = this.tracks.get(read) ?? { place: read.from };
    this.tracks.set(read, track);
    if (event.kind === 'groups-end') {
      const complete: Turn['complete'] = async (emit) =>
        emit(this.charged(GroupPart.ending(read, track.place, { pending: false, problem: track.problem })));
      return { begin: () => {}, complete };
    }
    const { length } = event.data.bytes;
    let begun: { readonly group: RemoteGroup; readonly first: Promise<DecodeStep> } | undefined;
    const begin = (): NonNullable<typeof begun> => {
      const group = begun?.group ?? this.scanner.decode(event.data);
      begun ??= { group, first: ahead(group) };
      return begun;
    };
    const complete: Turn['complete'] = async (emit) => {
      const { group, first } = begin();
      const damage = track.problem ? undefined : await this.drain(event, group, first, track, emit);
      group.close();
      if (damage !== undefined) {
        track.problem = { status: 'FAILED', message: damage };
        read.cancel();
      }
      this.account.scanned(length);
    };
    return { begin, complete };
  }

  /** Passes a group's rows on, and gives what is wrong with it, if anything. */
  private async drain(
    { read, firstRow, rows, mark }: GroupSlice,
    group: RemoteGroup,
    first: Promise<DecodeStep>,
    track: Track,
    emit: (part: Part) => void,
  ): Promise<string | undefined> {
    const end = firstRow + rows;
    for (let row = firstRow, next = first; row < end && !this.signal.aborted; ) {
      const { decoded, damage } = await next;
      if (damage !== undefined) return damage;
      const part = decoded && new GroupPart(read, decoded, row, mark);
      row += decoded?.records.count ?? 0;
      if (!part || row > end)
        return `the file is damaged: the group at row ${grouped(firstRow + 1)} does not have the rows that it states`;
      if (row < end) next = ahead(group);
      if (part.skipped >= part.records.count) {
        part.free();
        continue;
      }
      track.place = part.placeBefore(part.records.count);
      emit(this.charged(part));
      if (row < end) await this.account.room();
    }
    return undefined;
  }

  private charged(part: Part): Part {
    this.account.hold(part.weight, 0);
    return part;
  }
}

function ahead(group: RemoteGroup): Promise<DecodeStep> {
  const step = group.next();
  // Its failure is met when its turn comes.
  step.catch(() => {});
  return step;
}
