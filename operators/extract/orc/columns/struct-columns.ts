import { allocate } from '../../../../src/core/buffers.ts';
import { BYTE, structType } from '../../../../src/core/column-type.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { ByteRuns } from '../streams/byte-runs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { Column, type Values } from './column.ts';
import { spread } from './scalar-column.ts';

/** Measures columns with the same rows, and stops once they are past `room`. */
export function measureAll(
  columns: readonly Column[],
  rows: number,
  storedIn: (index: number) => number,
  room: number,
): number {
  let bytes = 0;
  for (let index = 0; index < columns.length && bytes <= room; index++) {
    bytes += columns[index].measure(rows, storedIn(index), room - bytes);
  }
  return bytes;
}

export function structOf(names: readonly string[], members: readonly Values[], nulls: Uint8Array | undefined): Values {
  const type = structType(members.map((member, index) => ({ name: names[index], type: member.type })));
  return {
    type: type,
    vector: { data: new Uint8Array(0), nulls, children: members.map(({ vector }) => vector) },
    faults: new Map(members.toReversed().flatMap(({ faults }) => [...faults])),
  };
}

export class StructColumn extends Column {
  private readonly names: readonly string[];

  constructor(
    layout: ColumnLayout,
    streams: StripeStreams,
    private readonly members: readonly Column[],
  ) {
    super(layout, streams, 0);
    this.names = layout.children.map(({ name }) => name);
  }

  /** In place of `read`, for the struct whose members are the file's columns. */
  readMembers(rows: number): Values[] {
    const nulls = this.readNulls(rows, undefined);
    return this.members.map((member) => member.read(rows, nulls));
  }

  protected override measureContents(rows: number, count: number, room: number): number {
    return measureAll(this.members, rows, () => count, room);
  }

  protected readValues(rows: number, _count: number, nulls: Uint8Array | undefined): Values {
    return structOf(
      this.names,
      this.members.map((member) => member.read(rows, nulls)),
      nulls,
    );
  }
}

/** A struct of `tag`, and of `field0`, `field1` and so on, of which all but the tagged one are NULL. */
export class UnionColumn extends Column {
  private readonly tags: ByteRuns;

  constructor(
    layout: ColumnLayout,
    streams: StripeStreams,
    private readonly members: readonly Column[],
  ) {
    super(layout, streams, 1);
    this.tags = streams.bytes(layout, StreamKind.data);
  }

  protected override measureContents(rows: number, count: number, room: number): number {
    const counts = this.members.map(() => 0);
    for (const tag of this.tags.peek(count)) {
      if (tag >= counts.length) throw damaged('a union has a tag that its type lacks');
      counts[tag]++;
    }
    return measureAll(this.members, rows, (tag) => counts[tag], room);
  }

  protected readValues(rows: number, count: number, nulls: Uint8Array | undefined): Values {
    const tags = allocate(rows);
    tags.set(this.tags.take(count));
    if (nulls) spread(tags, 1, count, nulls);
    const untagged = new Uint8Array(rows);
    const members = this.members.map((member, tag) => {
      for (let row = 0; row < rows; row++) untagged[row] = tags[row] === tag && !nulls?.[row] ? 0 : 1;
      return member.read(rows, untagged);
    });
    const tag: Values = {
      type: BYTE,
      vector: { data: tags, nulls: nulls && new Uint8Array(nulls) },
      faults: new Map(),
    };
    return structOf(['tag', ...members.map((_, index) => `field${index}`)], [tag, ...members], nulls);
  }
}
