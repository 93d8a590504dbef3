import type { OptionsOf } from '../../../src/core/options.ts';

const marker = <Default extends string>(description: string, character: Default) =>
  ({ description, type: 'string', pattern: '^[\\t -!#-~]$', default: character }) as const;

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
    escape_char: {
      description: 'In a quoted field, the character after this one is plain text, even a quote.',
      type: 'string',
      pattern: '^[!-/:-@[-`{-~]?$',
    },
    escape_sequences: {
      description:
        '`ESCAPE_CHAR` works in every field, as in MySQL. It can come before a delimiter or a line end; `\\0`, `\\b`, `\\n`, `\\r`, `\\t` and `\\Z` are control characters, and a field of `\\N` is NULL.',
      type: 'boolean',
      default: false,
    },
    comment_char: {
      description: 'A line that starts with this is not a record.',
      type: 'string',
      maxLength: 16,
    },
    line_prefix: {
      description: 'The fields of a line start after this text. A line without it is counted as filtered.',
      type: 'string',
    },
    header: {
      description: 'Each file names its fields, so `$name` selects them. Lines above the header are passed over.',
      type: 'boolean',
      default: false,
    },
    headers: {
      description: 'Names for the fields, in order, so `$name` selects them in files that have no header.',
      type: 'array',
      items: { type: 'string' },
      minItems: 1,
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
    extra_fields: {
      description:
        '`REJECT` a record with any field, even an empty one, past `NUM_FIELDS`, the header or else the last one selected. Or `IGNORE` all such fields.',
      type: 'string',
      enum: ['reject', 'ignore'],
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
    empty_field_as_missing: {
      description:
        "An unquoted empty field is NULL, and counts as absent where an absent field takes its column's default.",
      type: 'boolean',
      default: false,
    },
    quoted_empty_field_as_null: {
      description: 'A quoted empty field is NULL. If false, it is the empty string.',
      type: 'boolean',
      default: false,
    },
    null_strings: {
      description: "Unquoted fields that mean NULL, such as `['NA', '\\N']`.",
      type: 'array',
      items: { type: 'string', minLength: 1 },
    },
    quoted_null_strings: {
      description: '`NULL_STRINGS` mean NULL in quotes too.',
      type: 'boolean',
      default: false,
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
    skip_empty_lines: {
      description: 'A blank line is not a record. If false, it is a record of one field.',
      type: 'boolean',
      default: true,
    },
    open_array: marker('What starts an array that is written in one field.', '['),
    close_array: marker('What ends such an array.', ']'),
    array_element_delimiter: marker('What is between its elements.', ','),
  },
} as const;

export type DelimitedOptions = OptionsOf<typeof delimitedOptions>;
