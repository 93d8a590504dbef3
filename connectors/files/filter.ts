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
  private readonly matchesPattern: (path: string) => boolean;
  /** A glob that itself names a temporary file asks for such files. */
  private readonly passedOver: readonly RegExp[];

  constructor({ filter, filter_glob, filter_regex: regex }: Partial<FileOptions>) {
    if ([filter, filter_glob, regex].filter((each) => each !== undefined).length > 1)
      throw new PenstockError('State only one of FILTER, FILTER_GLOB and FILTER_REGEX.');
    const glob = filter ?? filter_glob ?? '**';
    const segments = glob.replace(/^(\.\/)+/, '').split('/');
    const firstWild = segments.findIndex((segment) => WILDCARD.test(segment));
    const baseLength = firstWild < 0 ? segments.length - 1 : firstWild;
    const rest = segments.slice(baseLength);
    const pattern = rest.join('/') || '**';
    this.text = regex ?? glob;
    this.base = segments
      .slice(0, baseLength)
      .map((segment) => `${segment}/`)
      .join('');
    this.lead = regex === undefined ? pattern.split(WILDCARD)[0] : leadOf(regex);
    this.depth = pattern.includes('**') ? Number.POSITIVE_INFINITY : rest.length - 1;
    this.matchesPattern = regex === undefined ? globMatcher(pattern) : regexMatcher(regex);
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
