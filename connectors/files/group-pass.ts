import type { Container } from '../../src/core/container.ts';
import type { Path } from '../../src/core/field.ts';
import type { Json } from '../../src/core/json.ts';
import type { FileRead } from './file-read.ts';
import {
  compareGroups,
  type Digest,
  digestGroup,
  extendDigest,
  type GroupMark,
  NO_GROUPS,
  type PlacedGroup,
  pathsOfText,
  textOfPaths,
} from './group-mark.ts';
import type { Obstacle, Pass, ReadContext } from './opening.ts';
import { checkGroupSize, RangeReader } from './ranges.ts';
import type { Snapshot } from './snapshot.ts';

/** Shared by all the marks of a run. */
const pathTexts = new WeakMap<readonly Path[], string>();

/** Reads a container file, group by group. */
export class GroupPass implements Pass {
  readonly isBrief = false;
  private readonly bytes: RangeReader;
  private readonly container: Container;
  private readonly context: ReadContext;
  private readonly paths: string;
  private digest: Digest = NO_GROUPS;

  constructor(snapshot: Snapshot, container: Container, context: ReadContext) {
    const { paths } = context.reading;
    this.bytes = new RangeReader(snapshot);
    this.container = container;
    this.context = context;
    this.paths = pathTexts.get(paths) ?? textOfPaths(paths);
    pathTexts.set(paths, this.paths);
  }

  /** Says why the file cannot be read on from a horizon with this mark, if it cannot. */
  async check(source: Json, isVouchedFor: boolean): Promise<Obstacle | undefined> {
    const mark = source as GroupMark;
    // An earlier definition read it as text, so the position is not a row.
    if (mark.paths === undefined) return { kind: 'rewritten', mayBeRefilling: false };
    if (mark.paths === this.paths) this.digest = { length: mark.length, all: mark.all };
    return isVouchedFor ? undefined : compareGroups(this.list(pathsOfText(mark.paths)), mark);
  }

  /** Groups load side by side, as far as credits go, and are emitted in order. */
  async emit(read: FileRead): Promise<void> {
    const groups = this.list(this.context.reading.paths);
    let emitted = Promise.resolve();
    try {
      for (let next = await groups.next(); !next.done && read.isWanted; ) {
        const placed = next.value;
        const { group, firstRow, offset } = placed;
        if (firstRow + group.rows <= read.from.position) {
          // The mark is made afresh where other columns are selected than it covers.
          if (offset + group.size > this.digest.length) this.digest = await digestGroup(this.digest, placed, Infinity);
          next = await groups.next();
          continue;
        }
        await this.context.credits.acquire(group.size);
        const following = groups.next();
        emitted = this.emitAfter(emitted, read, placed, following);
        // Its failure is met below.
        emitted.catch(() => read.cancel());
        next = await following;
      }
    } catch (error) {
      await emitted;
      read.halt(error);
    }
    await emitted;
    read.emit({ kind: 'groups-end', read });
  }

  private async emitAfter(
    earlier: Promise<void>,
    read: FileRead,
    { group, firstRow, offset }: PlacedGroup,
    following: Promise<IteratorResult<PlacedGroup>>,
  ): Promise<void> {
    const loading = group.load().then((data) => ({ data, reached: this.bytes.reached }));
    const [loaded, next] = await Promise.allSettled([loading, following]);
    await earlier;
    if (loaded.status === 'rejected' && read.isWanted) read.halt(loaded.reason);
    if (loaded.status === 'rejected' || !read.isWanted) return this.context.credits.refund(group.size);
    const { data, reached } = loaded.value;
    const isLast = next.status === 'fulfilled' && next.value.done;
    const { size } = this.bytes;
    this.digest = extendDigest(this.digest, data.bytes, offset);
    const scale = [firstRow + group.rows, isLast ? size : Math.min(reached, size - 1)] as const;
    const mark: GroupMark = { ...read.origin, ...this.digest, paths: this.paths, scale };
    read.emit({ kind: 'group', read, data, firstRow, rows: group.rows, mark });
  }

  private async *list(paths: readonly Path[]): AsyncGenerator<PlacedGroup, void> {
    if (this.bytes.size === 0) return;
    let firstRow = 0;
    let offset = 0;
    for await (const group of this.container.listGroups(this.bytes, this.context.reading.options, paths)) {
      checkGroupSize(group.size);
      // One with no rows is passed on by nobody, so it is in no mark.
      if (group.rows === 0) continue;
      yield { group, firstRow, offset };
      firstRow += group.rows;
      offset += group.size;
    }
  }
}
