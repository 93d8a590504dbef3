import type { FileLoad } from './removal.ts';
import type { Source } from './source.ts';
import type { Checkpoint, Place } from './stream.ts';
import type { Advance } from './target.ts';

/** A file as it was at one moment. */
export interface FileVersion {
  /** Its full name: what users see, and what the store opens. */
  readonly name: string;
  readonly size: number;
  /** Milliseconds since 1970. */
  readonly modified: number;
  /** Where a store keeps no such time, `modified` stands for it. */
  readonly created?: number;
  /** Differs whenever the content may. */
  readonly version: string;
  /** Stays with the file when it is renamed, in stores that have such a thing. */
  readonly identity?: string;
}

/** A source's files, outside of any run. */
export interface FileAccess {
  /** The full name of the folder that relative names start from, with a separator at its end. */
  readonly root: string;
  /** Those that the options choose, in the order that they load. It fails where a named one is missing. */
  list(dataDirectory: string): Promise<FileVersion[]>;
  /** A source that reads just these versions, whole and in this order, and ends. It fails if one is gone or changes. */
  only(files: readonly FileVersion[]): Source;
  /** Why the options do not choose the file with this full name. Undefined if there is no such file. */
  whyPassedOver(name: string, dataDirectory: string): Promise<string | undefined>;
  /** Whether a stream began under another name than this. */
  wasRenamed(streamId: string, name: string): boolean;
  /** What is loaded of the file with this full name, if anything, or why its rows cannot be told from others. */
  loadOf(name: string, checkpoints: ReadonlyMap<string, Checkpoint>): FileLoad | string | undefined;
  /** Removes each file that still has this version. Gives the others that are still there. */
  remove(files: readonly FileVersion[]): Promise<FileVersion[]>;
}

/** In a file's mark, where a position is a row or an unpacked byte: so many of those take so many bytes of the file. */
export type Scale = readonly [positions: number, bytes: number];

const scaleOf = ({ source }: Place): Scale | undefined => (source as { scale?: Scale } | undefined)?.scale;

/** How many of a file's own bytes lie before a place. Inside a group or a compressed file, that is an estimate. */
export function bytesBefore(place: Place): number {
  const scale = scaleOf(place);
  return scale && place.position > 0 ? Math.floor(scale[1] * (place.position / scale[0])) : place.position;
}

/** How far a stream is loaded, in the unit of its note's `size`. */
export function loadedSize({ horizon, note }: Checkpoint): number {
  if (!horizon) return 0;
  // The same rows may have been written again in more or fewer bytes.
  const isWhole = scaleOf(horizon.place) && note?.status === 'LOADED' && !note.message;
  return (isWhole ? note.size : undefined) ?? bytesBefore(horizon.place);
}

/**
 * Whether a commit gives a first horizon to a file that can be renamed. A stream's id comes from the name that its writer
 * met it under, so such a commit is safe only if no other writer has made one since this one's horizons were read.
 */
export function beginsRenamable(advances: readonly Advance[]): boolean {
  return advances.some(({ from, to }) => !from && (to.place.source as Partial<FileVersion> | undefined)?.identity);
}
