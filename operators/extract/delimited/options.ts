import type { OptionsOf } from '../../../src/core/options.ts';

export const delimitedOptions = {
  type: 'object',
  additionalProperties: false,
  properties: {
    field_delimiter: {
      description:
        'One or more characters between fields. Unless stated, each file is examined for comma, semicolon, tab or pipe.',
      type: 'string',
      minLength: 1,
      maxLength: 16,
    },
    record_delimiter: {
      description:
        "One or more characters between records. Unless stated: LF, CRLF or CR, in any mix. `e'\\n'` takes LF and CRLF.",
      type: 'string',
      minLength: 1,
      maxLength: 16,
    },
    field_optionally_enclosed_by: {
      description: "The quote character, which is doubled inside a quoted field. `''` turns quoting off.",
      type: 'string',
      pattern: '^[!-~]?$',
      default: '"',
    },
    header: {
      description: 'Each file names its fields, so `$name` selects them. Lines above the header are passed over.',
      type: 'boolean',
      default: false,
    },
    num_header_lines: {
      description:
        'Lines to skip at the top of each file. With `HEADER`, the header is the last of them or below them.',
      type: 'integer',
      minimum: 0,
      default: 0,
    },
    num_fields: {
      description: "Reject records with another number of fields. Unless stated, the header's number is used.",
      type: 'integer',
      minimum: 1,
    },
    missing_fields_as_null: {
      description: 'A record with too few fields has NULL in the rest, and is not rejected.',
      type: 'boolean',
      default: false,
    },
    empty_field_as_null: {
      description: 'An unquoted empty field is NULL. If false, it is the empty string.',
      type: 'boolean',
      default: true,
    },
    null_strings: {
      description: "Unquoted fields that mean NULL, such as `['NA', '\\N']`.",
      type: 'array',
      items: { type: 'string', minLength: 1 },
    },
    trim_whitespace: {
      description:
        'Drop the spaces around each field, and around its quotes. Unless stated, true for a file whose header has a space after each delimiter.',
      type: 'boolean',
    },
    skip_empty_rows: {
      description: 'A row of nothing but delimiters is counted as filtered. If false, it is loaded.',
      type: 'boolean',
      default: true,
    },
  },
} as const;

export type DelimitedOptions = OptionsOf<typeof delimitedOptions>;
