import { crc32 } from 'node:zlib';
import { recycle } from '../../src/core/buffers.ts';
import type { Group } from '../../src/core/container.ts';
import type { Path, PathStep } from '../../src/core/field.ts';
import type { Scale } from '../../src/core/files.ts';
import type { MarkOrigin } from './mark.ts';
import type { Obstacle } from './opening.ts';

/** The selected bytes of a file's first groups, one after the other: their count and CRC-32. */
export type Digest = { readonly length: number; readonly all: number };

export const NO_GROUPS: Digest = { length: 0, all: 0 };

/** It covers the groups up to and including the one that the horizon is in. */
export type GroupMark = MarkOrigin &
  Digest & {
    /** What was selected, since a later definition may select other columns. */
    readonly paths: string;
    /** The rows of those groups, and how far into the file they reach. */
    readonly scale: Scale;
  };

/** A group, with the rows and the selected bytes that come before it. */
export interface PlacedGroup {
  readonly group: Group;
  readonly firstRow: number;
  readonly offset: number;
}

type StoredStep = string | number | null;

/** Short, since every file's horizon has it. */
export function textOfPaths(paths: readonly Path[]): string {
  const stored = (step: PathStep): StoredStep =>
    step.kind === 'name' ? step.name : step.kind === 'index' ? step.index : null;
  return JSON.stringify(paths.map((path) => path.map(stored)));
}

export function pathsOfText(text: string): Path[] {
  const step = (stored: StoredStep): PathStep => {
    if (stored === null) return { kind: 'each' };
    return typeof stored === 'string' ? { kind: 'name', name: stored } : { kind: 'index', index: stored };
  };
  return (JSON.parse(text) as StoredStep[][]).map((path) => path.map(step));
}

/** Adds the part of a group's bytes that is not yet covered. A last run of blocks grows when its file does. */
export function extendDigest(digest: Digest, bytes: Uint8Array, offset: number): Digest {
  const added = bytes.subarray(digest.length - offset);
  return added.length === 0 ? digest : { length: digest.length + added.length, all: crc32(added, digest.all) };
}

/** Loads a group only to add it, as far as `limit`. */
export async function digestGroup(digest: Digest, { group, offset }: PlacedGroup, limit: number): Promise<Digest> {
  if (offset >= limit || group.size === 0) return digest;
  const { bytes } = await group.load();
  const extended = extendDigest(digest, bytes.subarray(0, limit - offset), offset);
  recycle([bytes.buffer]);
  return extended;
}

/** Says how a file differs from the one that was marked, if it does. */
export async function compareGroups(
  groups: AsyncIterable<PlacedGroup>,
  mark: GroupMark,
): Promise<Obstacle | undefined> {
  const [rows] = mark.scale;
  let digest = NO_GROUPS;
  for await (const placed of groups) {
    const endRow = placed.firstRow + placed.group.rows;
    const end = placed.offset + placed.group.size;
    digest = await digestGroup(digest, placed, mark.length);
    if (endRow < rows) continue;
    // The same rows in more bytes have a column that they lacked.
    const fits = endRow === rows || mark.length === 0 ? end === mark.length : end > mark.length;
    return fits && digest.all === mark.all ? undefined : { kind: 'rewritten', mayBeRefilling: false };
  }
  return { kind: 'rewritten', mayBeRefilling: true };
}
