import type { Records } from './format.ts';
import type { Json } from './json.ts';
import type { Vector } from './vector.ts';

/** A run of a partition's messages, packed as their source sent them. */
export interface Parcel {
  /** The engine takes over the whole buffer behind these bytes. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** It stands for every offset from `from` up to, not including, `to`, whether or not a message is there. */
  readonly from: number;
  readonly to: number;
  /** What the source's unpacker needs besides the bytes. */
  readonly detail?: Json;
}

/** The values of some messages, in order. A scanner may overwrite what lies between and after them. */
export interface Messages {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly count: number;
  /** A value never starts where the one before it ends. */
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
  /** 1 for a message that has no value, which is not the same as an empty one. */
  readonly tombstones: Uint8Array;
}

export interface Unpacked {
  readonly messages: Messages;
  readonly offsets: Float64Array<ArrayBuffer>;
  /** The `METADATA()` values that differ by message, by key. */
  readonly metadata: ReadonlyMap<string, Vector>;
  /** The rows whose metadata cannot be given, and why. */
  readonly refusals: ReadonlyMap<number, string>;
  /** The offset that it got to. */
  readonly end: number;
  /** What did not fit, from `end` on. */
  readonly rest?: Parcel;
  /** Why nothing can be read at `end`, and the offset after the damage. */
  readonly damage?: { readonly message: string; readonly resume: number };
}

/** Gives `capacity` messages at most, and leaves the parcel's bytes as they are. Its `messages` last until its next call. */
export type Unpacker = (parcel: Parcel, capacity: number) => Promise<Unpacked>;

export type CreateUnpacker = (metadataKeys: readonly string[]) => Promise<Unpacker>;

/** Makes exactly one record of each message. A tombstone's is filtered. */
export interface MessageScanner {
  readonly capacity: number;
  /** The ids of the schemas that it must be taught before it can scan these. */
  unknownSchemas?(messages: Messages): number[];
  learnSchema?(id: number, schema: Json): void;
  scanMessages(messages: Messages): Records;
}

/** Finds a schema by the id that a message carries. It runs on the main thread, and fails with a `Failure`. */
export type SchemaLookup = (id: number, signal: AbortSignal) => Promise<Json>;

/** Where `ALTER PIPELINE … SET OFFSETS` puts a pipeline. `value` is as the user wrote it. */
export interface Seek {
  readonly kind: 'offsets' | 'timestamp';
  readonly value: string;
}

/** A partition's stream id, and its name for users. A topic's name never has a slash. */
export function partitionName(topic: string, partition: number): string {
  return `${topic}/${partition}`;
}

export function splitPartitionName(name: string): { readonly topic: string; readonly partition: number } {
  const slash = name.lastIndexOf('/');
  return { topic: name.slice(0, slash), partition: Number(name.slice(slash + 1)) };
}

/** The statement that moves a partition, or all of a topic, for messages that offer it. */
export function seekStatement(pipeline: string, name: string, offset: number | 'earliest' | 'latest'): string {
  return `ALTER PIPELINE ${pipeline} SET OFFSETS '${JSON.stringify({ [name]: offset })}'`;
}
