import { PenstockError } from '../../core/errors.ts';
import { type Checked, checked } from './settings.ts';
import type { Settings } from './statement.ts';

const RULES = {
  force: 'flag',
  purge: 'flag',
  on_error: 'text',
  max_files: 'count',
  return_failed_only: 'flag',
  split_size: 'count',
  size_limit: [0],
  column_match_mode: ['case_insensitive'],
  disable_variant_check: [false],
  schema_evolution: [],
  validation_mode: [],
} as const;

export interface CopyOptions extends Checked<typeof RULES> {
  /** How many bad records are dropped before the next one fails it. -1 for any number. */
  readonly errorLimit: number;
}

export function copyOptionsOf(settings: Settings): CopyOptions {
  const options = checked('COPY', settings, RULES);
  const mode = (options.on_error ?? 'abort').toLowerCase();
  const [isAbort, nth = 1] = /^abort(?:_([1-9]\d*))?$/.exec(mode) ?? [];
  if (!isAbort && mode !== 'continue')
    throw new PenstockError('ON_ERROR is supported only as ABORT, CONTINUE, or ABORT_ and a number, as in ABORT_3.');
  return { ...options, errorLimit: isAbort ? Number(nth) - 1 : -1 };
}
