import picomatch from 'picomatch';
import { messageOf, PenstockError } from '../../src/core/errors.ts';
import type { FileOptions } from './options.ts';

/** Names that writers use until a file is complete, and the markers that they leave beside it. */
const TEMPORARY = [
  /^\./,
  /^(~\$|_temporary$|_tmp|_SUCCESS$|_(common_)?metadata$|_(started|committed)_|_delta_log$|_spark_metadata$)/,
  /(\.(part|partial|filepart|tmp|temp|crdownload|download|swp|inprogress|_COPYING_)|~)$/i,
];

const WILDCARD = /[*?[\]{}\\]/;

export function isTemporaryName(segment: string): boolean {
  return TEMPORARY.some((pattern) => pattern.test(segment));
}

/** Chooses files by their path below the source's root. */
export class FileFilter {
  /** As it was written, for messages and fingerprints. */
  readonly text: string;
  /** The folders at the start of a glob that have no wildcard. */
  readonly base: string;
  /** What every match starts with, after `base`. */
  readonly lead: string;
  /** How many folders below `base` a match can be. */
  readonly depth: number;
  /** It is a NAME_PREFIX, so `base` need not exist, and no file can be outside `lead`. */
  readonly isPrefix: boolean;
  private readonly matchesPattern: (path: string) => boolean;
  /** A glob that itself names a temporary file asks for such files. */
  private readonly passedOver: readonly RegExp[];

  constructor({
    filter,
    filter_glob,
    filter_regex: regex,
    name_prefix: start,
    object_key: keys,
  }: Partial<FileOptions>) {
    const stated = filter ?? filter_glob;
    if ([filter, filter_glob, regex].filter((each) => each !== undefined).length > 1)
      throw new PenstockError('State only one of FILTER, FILTER_GLOB and FILTER_REGEX.');
    if (keys && (stated ?? regex ?? start) !== undefined)
      throw new PenstockError('State OBJECT_KEY or a filter, and not both.');
    if (start !== undefined && stated !== undefined)
      throw new PenstockError('NAME_PREFIX goes with FILTER_REGEX, and not with a glob.');
    const glob = stated ?? '**';
    const segments = (start ?? glob).replace(/^(\.\/)+/, '').split('/');
    const firstWild = start === undefined ? segments.findIndex((segment) => WILDCARD.test(segment)) : -1;
    const baseLength = firstWild < 0 ? segments.length - 1 : firstWild;
    const rest = segments.slice(baseLength);
    const pattern = start === undefined ? rest.join('/') || '**' : '**';
    const matches = regex === undefined ? globMatcher(pattern) : regexMatcher(regex);
    this.text = keys ? `{${keys.toSorted()}}` : start === undefined ? (regex ?? glob) : `${start}…${regex ?? ''}`;
    this.base = segments
      .slice(0, baseLength)
      .map((segment) => `${segment}/`)
      .join('');
    this.isPrefix = start !== undefined;
    const lead = this.isPrefix ? rest[0] : regex === undefined ? pattern.split(WILDCARD)[0] : leadOf(regex);
    this.lead = lead;
    this.depth = keys ? depthOf(keys) : pattern.includes('**') ? Number.POSITIVE_INFINITY : rest.length - 1;
    this.matchesPattern = this.isPrefix
      ? (path) => path === lead || (path.startsWith(lead) && matches(path.slice(lead.length)))
      : matches;
    this.passedOver = TEMPORARY.filter((temporary) => !rest.some((segment) => temporary.test(segment)));
  }

  /** `path` is relative to `base`. */
  matches(path: string): boolean {
    return this.matchesPattern(path) && !path.split('/').some((segment) => this.isTemporary(segment));
  }

  isTemporary(segment: string): boolean {
    return this.passedOver.some((pattern) => pattern.test(segment));
  }
}

function depthOf(paths: readonly string[]): number {
  return paths.reduce((depth, path) => Math.max(depth, path.split('/').length - 1), 0);
}

function globMatcher(glob: string): (path: string) => boolean {
  if (glob === '**') return () => true;
  // Parentheses, plus and the like are common in file names, and mean nothing in these globs.
  const escaped = glob.replace(/(?<!\\)[()|+]/g, '\\$&');
  return picomatch(escaped, { dot: true, noextglob: true, nonegate: true, flags: 's' });
}

function regexMatcher(source: string): (path: string) => boolean {
  try {
    const pattern = new RegExp(`^(?:${new RegExp(source).source})$`, 's');
    return (path) => pattern.test(path);
  } catch (error) {
    throw new PenstockError(`FILTER_REGEX: ${messageOf(error)}.`);
  }
}

/** The plain characters at the start of a regular expression, less one that a quantifier follows. */
function leadOf(source: string): string {
  return source.includes('|') ? '' : (/^\^?((?:[\w/=-](?![*?{]))*)/.exec(source)?.[1] ?? '');
}
