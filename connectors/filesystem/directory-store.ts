import { constants, type Dirent, existsSync, type Stats } from 'node:fs';
import { readdir, realpath, unlink } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Observable } from 'rxjs';
import { codeOf, Failure, messageOf, UnreadableFile } from '../../src/core/errors.ts';
import { concurrently } from '../files/concurrently.ts';
import type { FileFilter } from '../files/filter.ts';
import type { FileStore, FileVersion, Listing, ListingProblem, OpenFile, WakeUp } from '../files/store.ts';
import { callsFor, type FileCalls, pooledCalls } from './calls.ts';
import { watchDirectory } from './watch.ts';

/** Other work gets a turn after each group. */
const STATS_AT_ONCE = 256;
const LEAST_SWEEP_INTERVAL_MS = 2000;
/** Sweeps take one part in this many of the time, at most. */
const SWEEP_DUTY = 250;
const GONE = ['ENOENT', 'ENOTDIR', 'ELOOP'];
const REFUSED = ['EACCES', 'EPERM', 'EISDIR'];

function versionOf(name: string, { size, mtimeMs, ctimeMs, ino, birthtimeMs }: Stats): FileVersion {
  // An inode's number is given out again after a delete, with a new time of birth.
  return {
    name,
    size,
    modified: mtimeMs,
    created: birthtimeMs || undefined,
    // A joined string is kept in one piece, where a template keeps each of its parts.
    version: [ino, size, mtimeMs, ctimeMs].join(':'),
    identity: [ino, birthtimeMs].join(':'),
  };
}

function isOneOf(codes: readonly string[], error: unknown): boolean {
  return codes.includes(codeOf(error) ?? '');
}

function outage(error: unknown): Failure {
  return new Failure('retry', messageOf(error), error);
}

/** The files that a source takes. */
export interface Choice {
  /** PREFIX. */
  readonly folder: string;
  readonly filter: FileFilter;
  /** The full names of OBJECT_KEY. */
  readonly stated: ReadonlySet<string> | undefined;
  readonly label: string;
}

export class DirectoryStore implements FileStore {
  readonly label: string;
  readonly isImmutable = false;
  readonly concurrency = 16;
  /** With a separator at its end. */
  private readonly root: string;
  private readonly filter: FileFilter;
  private readonly folder: string;
  private readonly stated: Choice['stated'];
  private readonly dataDirectory: string;
  private calls = pooledCalls;

  constructor({ folder, filter, stated, label }: Choice, dataDirectory: string) {
    this.folder = folder;
    this.root = join(resolve(folder, filter.base), sep);
    this.filter = filter;
    this.stated = stated;
    this.label = label;
    this.dataDirectory = dataDirectory;
  }

  selects(name: string): boolean {
    if (this.stated) return this.stated.has(name);
    return name.startsWith(this.root) && this.filter.matches(name.slice(this.root.length).replaceAll(sep, '/'));
  }

  async list(known?: (file: FileVersion) => FileVersion): Promise<Listing> {
    this.calls = await callsFor(this.root);
    if (!this.stated) return this.walk((name) => this.selects(name), known);
    const problems: ListingProblem[] = [];
    const files = await concurrently([...this.stated], this.concurrency, async (name) => {
      const refusals: ListingProblem[] = [];
      const file = await this.stat(name, refusals);
      if (refusals[0]) problems.push({ ...refusals[0], file: 'refused' });
      else if (!file) problems.push({ place: name, message: `there is no file ${name}`, file: 'missing' });
      return file;
    });
    return { files, problems };
  }

  listOthers(): Promise<Listing> {
    return this.walk((name) => !this.selects(name));
  }

  sweepIntervalMs(tookMs: number): number {
    return Math.max(LEAST_SWEEP_INTERVAL_MS, tookMs * SWEEP_DUTY);
  }

  private async walk(isWanted: (name: string) => boolean, known = (file: FileVersion) => file): Promise<Listing> {
    const files: FileVersion[] = [];
    const problems: ListingProblem[] = [];
    const visit = async (folder: string, depth: number, ancestors: readonly string[]): Promise<void> => {
      let children: Dirent[];
      let real: string;
      try {
        [children, real] = await Promise.all([readdir(folder, { withFileTypes: true }), realpath(folder)]);
      } catch (error) {
        if (!isOneOf([...GONE, ...REFUSED], error)) throw outage(error);
        if (isOneOf(REFUSED, error))
          problems.push({ place: folder, message: `the folder ${folder} cannot be read: permission denied` });
        else if (depth === 0 && !(this.filter.isPrefix && existsSync(this.folder)))
          problems.push({
            place: folder,
            message: `there is no folder ${folder}. PREFIX names a folder, and FILTER the files in it`,
          });
        return;
      }
      // A link may lead back to a folder above it.
      if (ancestors.includes(real)) return;
      for (let start = 0; start < children.length; start += STATS_AT_ONCE) {
        const group = children.slice(start, start + STATS_AT_ONCE).filter((child) => !child.isDirectory());
        const names = group.map((child) => [folder, child.name].join('')).filter(isWanted);
        for (const file of await Promise.all(names.map((name) => this.stat(name, problems))))
          if (file) files.push(known(file));
        if (start > 0) await setImmediate();
      }
      for (const child of depth < this.filter.depth ? children : []) {
        if (child.isFile() || this.isPassedOver(folder + child.name)) continue;
        await visit(folder + child.name + sep, depth + 1, [...ancestors, real]);
      }
    };
    await visit(this.root, 0, []);
    return { files, problems };
  }

  async stat(name: string, problems: ListingProblem[] = []): Promise<FileVersion | undefined> {
    try {
      const stats = await this.calls.stat(name);
      return stats.isFile() ? versionOf(name, stats) : undefined;
    } catch (error) {
      if (isOneOf(REFUSED, error)) problems.push({ place: name, message: `${name} cannot be read: permission denied` });
      else if (!isOneOf(GONE, error)) throw outage(error);
      // Node shows a name that is not UTF-8 with this mark in it, and then cannot find the file.
      else if (name.includes('\ufffd'))
        problems.push({ place: name, message: `${name} cannot be read: its name is not UTF-8` });
      return undefined;
    }
  }

  async open({ name }: FileVersion): Promise<OpenFile | undefined> {
    const { calls } = this;
    let descriptor: number | undefined;
    try {
      // A pipe that has taken the file's name would otherwise block until it had a writer.
      descriptor = await calls.open(name, constants.O_RDONLY | constants.O_NONBLOCK);
      return openFile(calls, descriptor, versionOf(name, await calls.fstat(descriptor)));
    } catch (error) {
      if (descriptor !== undefined) await calls.close(descriptor);
      if (isOneOf(GONE, error)) return undefined;
      throw isOneOf(REFUSED, error) ? new UnreadableFile('the file cannot be read: permission denied') : outage(error);
    }
  }

  async remove({ name, version }: FileVersion): Promise<boolean> {
    try {
      if (versionOf(name, await this.calls.stat(name)).version !== version) return false;
      await unlink(name);
    } catch (error) {
      if (!isOneOf(GONE, error)) throw new UnreadableFile(`the file cannot be removed (${codeOf(error)})`);
    }
    return true;
  }

  wakeUps(warn: (message: string) => void): Observable<WakeUp> {
    return watchDirectory(this.root, this.filter.depth, (path) => this.isPassedOver(path), warn);
  }

  private isPassedOver(folder: string): boolean {
    const { filter, root } = this;
    if (filter.isPrefix && !folder.startsWith(root + filter.lead)) return true;
    return folder === this.dataDirectory || filter.isTemporary(folder.slice(folder.lastIndexOf(sep) + 1));
  }
}

function openFile(calls: FileCalls, descriptor: number, file: FileVersion): OpenFile {
  const orOutage = async <Result>(work: () => Result | Promise<Result>): Promise<Result> => {
    try {
      return await work();
    } catch (error) {
      throw outage(error);
    }
  };
  return {
    file,
    async read(into, position) {
      let count = 0;
      while (count < into.length) {
        const bytesRead = await orOutage(() => calls.read(descriptor, into.subarray(count), position + count));
        if (bytesRead === 0) break;
        count += bytesRead;
      }
      return count;
    },
    isUnchanged: () =>
      orOutage(async () => versionOf(file.name, await calls.fstat(descriptor)).version === file.version),
    close: () => orOutage(() => calls.close(descriptor)),
  };
}
