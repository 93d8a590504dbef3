import { Failure } from '../../../src/core/errors.ts';
import { type Json, type JsonObject, parseObject } from '../../../src/core/json.ts';

export interface Protocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[] | null;
  readonly writerFeatures?: readonly string[] | null;
}

export interface Metadata {
  readonly id: string;
  readonly format: { readonly provider: string; readonly options?: JsonObject };
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly configuration?: Readonly<Record<string, string | undefined>> | null;
  readonly createdTime?: number;
}

export interface AddFile {
  readonly path: string;
  readonly partitionValues: Readonly<Record<string, string | null>>;
  readonly size: number;
  readonly modificationTime: number;
  readonly dataChange: boolean;
  readonly stats: string;
}

export interface CommitInfo {
  readonly inCommitTimestamp?: number;
  readonly operation?: string;
  readonly operationParameters?: JsonObject;
  readonly [other: string]: Json | undefined;
}

/** One line of a log entry, or one row of a checkpoint, as far as it is looked at. */
export interface Action {
  readonly commitInfo?: CommitInfo | null;
  readonly protocol?: Protocol | null;
  readonly metaData?: Metadata | null;
  readonly txn?: { readonly appId: string; readonly version: number; readonly lastUpdated?: number } | null;
  readonly sidecar?: { readonly path: string } | null;
  readonly add?: AddFile | null;
}

const NEWLINE = 10;
const FILE_ACTION = /^\{"(?:add|remove|cdc)":/;

/** An entry's actions, less most of those about files, which an append never needs. `label` names the entry. */
export function* actionsIn(entry: Buffer, label: string): Iterable<Action> {
  for (let start = 0, end = 0; start < entry.length; start = end + 1) {
    end = entry.indexOf(NEWLINE, start);
    if (end < 0) end = entry.length;
    // The last line is always parsed, which finds an entry that was cut short.
    if (end < entry.length - 1 && FILE_ACTION.test(entry.toString('latin1', start, start + 10))) continue;
    const line = entry.toString('utf8', start, end).trim();
    if (line) yield parseStored<Action>(line, label);
  }
}

export function parseStored<Shape>(text: string, label: string): Shape {
  const value = parseObject(text);
  if (value) return value as Shape;
  throw new Failure('fatal', `${label} is damaged: it is not JSON.`);
}

export function toLines(objects: readonly object[]): Buffer {
  return Buffer.from(objects.map((each) => `${JSON.stringify(each)}\n`).join(''));
}
