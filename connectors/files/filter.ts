import picomatch from 'picomatch';

/** Names that writers use until a file is complete, and the markers that they leave beside it. */
const TEMPORARY = [
  /^\./,
  /^(~\$|_temporary$|_tmp|_SUCCESS$|_(common_)?metadata$|_(started|committed)_|_delta_log$|_spark_metadata$)/,
  /(\.(part|partial|filepart|tmp|temp|crdownload|download|swp|inprogress|_COPYING_)|~)$/i,
];

/** Chooses files by their path below the source's root. */
export class FileFilter {
  /** The folders at the start of the glob that have no wildcard. */
  readonly base: string;
  /** How many folders below `base` a match can be. */
  readonly depth: number;
  private readonly matchesGlob: (path: string) => boolean;
  /** A glob that itself names a temporary file asks for such files. */
  private readonly passedOver: readonly RegExp[];

  constructor(glob: string) {
    const segments = glob.replace(/^(\.\/)+/, '').split('/');
    const firstWild = segments.findIndex((segment) => /[*?[\]{}\\]/.test(segment));
    const baseLength = firstWild < 0 ? segments.length - 1 : firstWild;
    const rest = segments.slice(baseLength);
    this.base = segments
      .slice(0, baseLength)
      .map((segment) => `${segment}/`)
      .join('');
    this.depth = glob.includes('**') ? Number.POSITIVE_INFINITY : rest.length - 1;
    // Parentheses, plus and the like are common in file names, and mean nothing in these globs.
    this.matchesGlob = picomatch(rest.join('/').replace(/(?<!\\)[()|+]/g, '\\$&') || '**', {
      dot: true,
      noextglob: true,
      nonegate: true,
    });
    this.passedOver = TEMPORARY.filter((pattern) => !rest.some((segment) => pattern.test(segment)));
  }

  /** `path` is relative to `base`. */
  matches(path: string): boolean {
    return this.matchesGlob(path) && !path.split('/').some((segment) => this.isTemporary(segment));
  }

  isTemporary(segment: string): boolean {
    return this.passedOver.some((pattern) => pattern.test(segment));
  }
}
