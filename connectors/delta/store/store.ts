import type { Content } from '../../s3/writable-bucket.ts';

export type { Content };

/** How many files are read, written or removed at once. */
export const AT_ONCE = 16;

/** The files below one folder, by names with `/`. A write is durable once it resolves. Every error is a `Failure`. */
export interface Store {
  /** The folder, for messages. */
  readonly label: string;
  below(folder: string): Store;
  read(name: string): Promise<Buffer | undefined>;
  /** Copies a file to a local path. Says whether there is one. */
  download(name: string, path: string): Promise<boolean>;
  /** The names of a folder's files that sort after `after`, in order. */
  list(folder: string, after?: string, limit?: number): Promise<string[]>;
  /** Writes a file whose name nobody else knows yet. */
  upload(name: string, path: string): Promise<void>;
  /** Writes a whole file at once, unless the name is taken. A failure that is not `unknown` has written nothing. */
  create(name: string, content: Content): Promise<boolean>;
  /** Writes a whole file at once, over any other. */
  replace(name: string, content: Uint8Array): Promise<void>;
  remove(name: string): Promise<void>;
  close(): void;
}
