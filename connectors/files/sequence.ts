import { PenstockError } from '../../src/core/errors.ts';
import type { FileOptions } from './options.ts';
import type { FileVersion } from './store.ts';
import { parseBound, pathTimeReader } from './times.ts';

type Clock = (file: FileVersion) => number | undefined;

/** The order of UTF-8 bytes, which is S3's. JavaScript's own differs from it above U+FFFF. */
export function compareNames(left: string, right: string): number {
  if (left === right) return 0;
  if (/[\ud800-\udfff]/.test(left) || /[\ud800-\udfff]/.test(right))
    return Buffer.compare(Buffer.from(left), Buffer.from(right));
  return left < right ? -1 : 1;
}

export type Order = Pick<Sequence, 'hasName' | 'hasTimes' | 'sort'>;

/** Where a source's files start and end, and the order that they load in. */
export class Sequence {
  /** Full names. */
  readonly firstName: string | undefined;
  readonly lastName: string | undefined;
  private readonly periods: { readonly clock: Clock; readonly start: number; readonly end: number }[] = [];
  private readonly sortClock: Clock | undefined;
  private readonly direction: number;

  /** `root` is the full name of PREFIX, and `fullNameOf` gives that of a name as users write it. */
  constructor(options: FileOptions, root: string, fullNameOf: (name: string) => string) {
    const { path_timestamp_format: format, start_filename: first, end_filename: last, sort_by: sortBy } = options;
    const readPath = format === undefined ? undefined : pathTimeReader(format);
    const clockOf = (kind: 'modified' | 'created' | 'path'): Clock => {
      if (kind !== 'path') return (file) => Math.floor(file[kind] ?? file.modified);
      if (!readPath) throw new PenstockError('To use the time in a path, state PATH_TIMESTAMP_FORMAT.');
      return ({ name }) => readPath(name.startsWith(root) ? name.slice(root.length) : name);
    };
    for (const kind of ['modified', 'created', 'path'] as const) {
      const names = [`start_${kind}_timestamp`, `end_${kind}_timestamp`] as const;
      const [start, end] = names.map((name) =>
        options[name] === undefined ? undefined : parseBound(name, options[name]),
      );
      if (start === undefined && end === undefined) continue;
      const period = { clock: clockOf(kind), start: start ?? -Infinity, end: end ?? Infinity };
      if (period.start > period.end)
        throw new PenstockError(`${names[0].toUpperCase()} is after ${names[1].toUpperCase()}.`);
      this.periods.push(period);
    }
    this.firstName = first && fullNameOf(first);
    this.lastName = last && fullNameOf(last);
    if (this.firstName && this.isPastEnd(this.firstName))
      throw new PenstockError('START_FILENAME is after END_FILENAME.');
    this.sortClock = sortBy === 'filename' ? undefined : clockOf(sortBy === 'path_timestamp' ? 'path' : sortBy);
    this.direction = options.sort_direction === 'desc' ? -1 : 1;
  }

  isPastEnd(name: string): boolean {
    return this.lastName !== undefined && compareNames(name, this.lastName) > 0;
  }

  hasName(name: string): boolean {
    return !this.isPastEnd(name) && (this.firstName === undefined || compareNames(name, this.firstName) >= 0);
  }

  hasTimes(file: FileVersion): boolean {
    return this.periods.every(({ clock, start, end }) => {
      const time = clock(file);
      return time !== undefined && time >= start && time <= end;
    });
  }

  /** Equal times go by name, and a path with no time in it comes last. */
  sort<Item extends { readonly file: FileVersion }>(items: readonly Item[]): Item[] {
    const { sortClock, direction } = this;
    const byName = items.toSorted((left, right) => direction * compareNames(left.file.name, right.file.name));
    if (!sortClock) return byName;
    return byName
      .map((item) => ({ item, rank: direction * (sortClock(item.file) ?? direction * Number.MAX_SAFE_INTEGER) }))
      .sort((left, right) => left.rank - right.rank)
      .map(({ item }) => item);
  }
}
