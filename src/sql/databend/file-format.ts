import { PenstockError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { type Checked, checked } from './settings.ts';
import type { Settings } from './statement.ts';

const TYPES = ['csv', 'tsv', 'text', 'ndjson', 'parquet', 'orc', 'avro'] as const;
const EMPTY_AS = ['null', 'string', 'field_default'] as const;
const COMPRESSIONS = ['auto', 'none', 'gzip', 'bz2', 'brotli', 'zstd', 'deflate', 'raw_deflate'] as const;

const CONTAINER = { type: TYPES, missing_field_as: ['error', 'field_default'], null_if: [] } as const;
const PARQUET = { ...CONTAINER, use_logic_type: [true], compression: 'text' } as const;
const NDJSON = {
  type: TYPES,
  compression: COMPRESSIONS,
  missing_field_as: ['error', 'null', 'field_default'],
  null_field_as: ['null', 'field_default'],
  null_if: 'list',
} as const;
const TSV = {
  type: TYPES,
  compression: COMPRESSIONS,
  field_delimiter: 'text',
  record_delimiter: 'text',
  skip_header: 'count',
  null_display: 'text',
  nan_display: ['NaN'],
  error_on_column_count_mismatch: 'flag',
  empty_field_as: EMPTY_AS,
  trim_space: 'flag',
  encoding: 'text',
  encoding_error_mode: ['strict'],
  output_header: 'flag',
} as const;
const CSV = {
  ...TSV,
  quote: 'text',
  escape: 'text',
  quoted_empty_field_as: EMPTY_AS,
  allow_quoted_nulls: 'flag',
  binary_format: ['hex', 'base64'],
} as const;

/** What a field gives in place of a value. */
export type Substitute = 'error' | 'null' | 'string' | 'field_default';

/** One of Databend's file formats, as one of ours and the rules for its fields. */
export interface FileFormat {
  readonly name: 'delimited' | 'json' | 'parquet' | 'orc' | 'avro';
  readonly options: Readonly<Record<string, Json | undefined>>;
  readonly compression?: string;
  /** Its files declare columns, which a SELECT may name. */
  readonly hasColumns: boolean;
  /** For a field that a record lacks. In delimited text, also for an unquoted empty one. */
  readonly ifMissing: Substitute;
  readonly ifNull?: Substitute;
  readonly ifQuotedEmpty?: Substitute;
  readonly nullIf?: readonly string[];
  /** A record that is loaded by position must have a field for each column, and no more. */
  readonly isCounted?: boolean;
  /** How a BLOB is written in a field. */
  readonly binary?: 'hex' | 'base64';
}

export function fileFormatOf(settings: Settings): FileFormat {
  if (settings.type === undefined) throw new PenstockError('A file format needs a TYPE, such as TYPE = CSV.');
  const { type = 'parquet' } = checked('FILE_FORMAT', { type: settings.type }, { type: TYPES });
  const subject = type.toUpperCase();
  if (type === 'csv') return delimited(checked(subject, settings, CSV), false);
  if (type === 'tsv' || type === 'text') return delimited(checked(subject, settings, TSV), true);
  if (type === 'ndjson') {
    const given = checked(subject, settings, NDJSON);
    return {
      name: 'json',
      options: { unwrap_array: false },
      compression: given.compression,
      hasColumns: false,
      ifMissing: given.missing_field_as ?? 'error',
      ifNull: given.null_field_as,
      nullIf: given.null_if,
    };
  }
  const given = type === 'orc' ? checked(subject, settings, CONTAINER) : checked(subject, settings, PARQUET);
  return { name: type, options: {}, hasColumns: type !== 'avro', ifMissing: given.missing_field_as ?? 'error' };
}

function delimited(given: Checked<typeof CSV>, isTsv: boolean): FileFormat {
  const { null_display: marker = '\\N', record_delimiter: terminator = '\n', quote = isTsv ? '' : '"' } = given;
  const ifEmpty = marker === '' ? 'null' : (given.empty_field_as ?? (isTsv ? 'field_default' : 'null'));
  const ifQuotedEmpty = given.quoted_empty_field_as ?? 'string';
  if (isTsv && marker !== '\\N') throw new PenstockError("In TSV, NULL_DISPLAY is supported only as '\\\\N'.");
  const escapeChar = isTsv ? '\\' : given.escape;
  // An empty field is text that is looked at afterwards, or it is set apart as missing.
  const isText = ifEmpty === 'string' && ifQuotedEmpty === 'string';
  return {
    name: 'delimited',
    options: {
      field_delimiter: given.field_delimiter ?? (isTsv ? '\t' : ','),
      record_delimiter: terminator === '\r\n' ? '\n' : terminator,
      field_optionally_enclosed_by: quote,
      escape_char: escapeChar === quote ? undefined : escapeChar || undefined,
      escape_sequences: isTsv,
      num_header_lines: given.skip_header,
      null_strings: isTsv || marker === '' ? undefined : [marker],
      quoted_null_strings: given.allow_quoted_nulls,
      empty_field_as_null: !isText,
      empty_field_as_missing: !isText && ifEmpty !== 'null',
      quoted_empty_field_as_null: ifQuotedEmpty === 'null',
      trim_whitespace: given.trim_space ?? false,
      skip_empty_rows: false,
      charset_name: given.encoding,
    },
    compression: given.compression,
    hasColumns: false,
    ifMissing: isText ? 'null' : ifEmpty,
    ifQuotedEmpty,
    isCounted: given.error_on_column_count_mismatch !== false,
    binary: given.binary_format ?? 'hex',
  };
}
