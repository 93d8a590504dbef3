import { MAX_RECORD_BYTES } from '../../../src/core/format.ts';
import type { OptionsOf } from '../../../src/core/options.ts';

const length = { type: 'integer', minimum: 1, maximum: MAX_RECORD_BYTES } as const;
const widths = { type: 'array', items: length, minItems: 1 } as const;

/** How the text of a field that WIDTHS cuts becomes a value. */
const textOptions = {
  auto_trim_padding: {
    description: 'Drop the padding at both ends of a text field. Unless stated, true.',
    type: 'boolean',
  },
  padding_character: {
    description: 'The ASCII character that pads text fields. Unless stated, a space, and in a binary record NUL too.',
    type: 'string',
    minLength: 1,
    maxLength: 1,
  },
  empty_field_as_null: {
    description: 'A text field with nothing in it is NULL. If false, it is the empty string. Unless stated, true.',
    type: 'boolean',
  },
  null_strings: {
    description: "Text fields that mean NULL, such as `['-9999']`.",
    type: 'array',
    items: { type: 'string', minLength: 1 },
  },
} as const;

export const TEXT_OPTION_NAMES = Object.keys(textOptions);

export const fixedOptions = {
  type: 'object',
  additionalProperties: false,
  properties: {
    widths: {
      description: 'The width of each field in characters, such as `[11, 8, 4]`, for `$1` onwards.',
      ...widths,
    },
    num_header_lines: {
      description: 'Lines to skip at the top of each file.',
      type: 'integer',
      minimum: 0,
      default: 0,
    },
    ...textOptions,
  },
} as const;

export const binaryOptions = {
  type: 'object',
  additionalProperties: false,
  required: ['record_length'],
  properties: {
    record_length: { description: 'The bytes in each record.', ...length },
    widths: { description: 'The width of each field in bytes, for `$1` onwards.', ...widths },
    field_types: {
      description:
        "For each width, `'text'`, `'bytes'`, `'int'` or `'uint'` (1 to 8 bytes), or `'float'` (4 or 8). Unless stated, all are text.",
      type: 'array',
      items: { type: 'string' },
    },
    endianness: {
      description: 'The byte order of the numbers in `FIELD_TYPES`.',
      type: 'string',
      enum: ['big', 'little'],
    },
    charset_name: {
      description: 'The encoding of text fields. The IBM ones are EBCDIC. Unless stated, `utf-8`.',
      type: 'string',
      enum: ['utf-8', 'iso-8859-1', 'ibm037', 'ibm1047'],
    },
    ...textOptions,
  },
} as const;

export type FixedOptions = OptionsOf<typeof fixedOptions>;
export type BinaryOptions = OptionsOf<typeof binaryOptions>;
export type TextOptions = Omit<FixedOptions, 'num_header_lines'>;
