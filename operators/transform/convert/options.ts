import type { OptionsOf } from '../../../src/core/options.ts';

/** Options of every format. */
export const spellingOptions = {
  type: 'object',
  additionalProperties: false,
  properties: {
    date_format: {
      description:
        "The pattern of dates and timestamps in text, such as `'dd/MM/yyyy'` or `'DD/MM/YYYY'`. ISO 8601 is read as well.",
      type: 'string',
      minLength: 1,
    },
    decimal_separator: {
      description: 'The decimal mark of numbers in text. The other mark may then group thousands.',
      type: 'string',
      enum: ['.', ','],
    },
    exact_numbers: {
      description:
        'Reject a number that its type would round, or that is written as codes are, such as `007` or `+44`.',
      type: 'boolean',
    },
  },
} as const;

export type SpellingOptions = OptionsOf<typeof spellingOptions>;
