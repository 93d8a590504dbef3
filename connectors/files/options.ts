import type { OptionsOf } from '../../src/core/options.ts';

const text = <Description extends string>(description: Description) =>
  ({ description, type: 'string', minLength: 1 }) as const;

/** Options of every source of files. */
export const fileOptions = {
  prefix: text('The folder that the files are under.'),
  filter: text(
    'A path or a glob, relative to `PREFIX`. `*` stays in one folder and `**` crosses folders; `?`, `[a-z]` and `{a,b}` work. Unless stated, every file.',
  ),
  filter_glob: text('The same as `FILTER`.'),
  filter_regex: text('In place of `FILTER`, a regular expression that the whole path below `PREFIX` must match.'),
  name_prefix: text(
    'What the path below `PREFIX` starts with, at any depth. `FILTER_REGEX` then applies to the rest of the path, if it has more.',
  ),
  object_key: {
    description: 'In place of a filter, the files to load, relative to `PREFIX`. Nothing is then listed.',
    type: 'array',
    items: { type: 'string', minLength: 1 },
    minItems: 1,
  },
  sort_by: {
    description: 'The order of the files that are found together. `PATH_TIMESTAMP` needs `PATH_TIMESTAMP_FORMAT`.',
    type: 'string',
    enum: ['filename', 'modified', 'created', 'path_timestamp'],
    default: 'filename',
  },
  sort_direction: { description: 'Which way to sort.', type: 'string', enum: ['asc', 'desc'], default: 'asc' },
  path_timestamp_format: text(
    'How a time is written in the path below `PREFIX`, with `yyyy`, `MM`, `dd`, `HH`, `mm` and `ss`: `year=yyyy/month=MM`, or `dd-MM-yyyy`.',
  ),
  start_filename: text('The first name to load, in full or relative to `PREFIX`.'),
  end_filename: text('The last name to load, in full or relative to `PREFIX`.'),
  start_modified_timestamp: text(
    'Load only files that were modified at or after this time. UTC unless it has an offset.',
  ),
  end_modified_timestamp: text('Load only files that were modified at or before this time.'),
  start_created_timestamp: text('Load only files that were created at or after this time.'),
  end_created_timestamp: text('Load only files that were created at or before this time.'),
  start_path_timestamp: text('Load only files whose path has this time or a later one.'),
  end_path_timestamp: text('Load only files whose path has this time or an earlier one.'),
  compression_method: {
    description: 'How text files are compressed. `AUTO` goes by the extension of each. xz and zip are not read.',
    type: 'string',
    enum: ['auto', 'none', 'gzip', 'zstd', 'bzip2', 'brotli', 'deflate', 'raw_deflate'],
    default: 'auto',
  },
  on_file_change: {
    description:
      'What to do with a loaded file that is rewritten: `HOLD` it and report it as CHANGED, `APPEND` it as a new file, or `REPLACE` its rows in one transaction.',
    type: 'string',
    enum: ['hold', 'append', 'replace'],
    default: 'hold',
  },
} as const;

export type FileOptions = OptionsOf<{ type: 'object'; additionalProperties: false; properties: typeof fileOptions }> & {
  readonly settle_seconds?: number;
};
