import type { OptionsOf } from '../../../src/core/options.ts';

export const jsonOptions = {
  type: 'object',
  additionalProperties: false,
  properties: {
    unwrap_array: {
      description:
        'In a file that starts with `[`, each element of the array is a record. Unless stated, true, except where the SELECT takes fields by position (`$1`).',
      type: 'boolean',
    },
    values_as_strings: {
      description:
        'Read values as SingleStore does. `true` and `false` are 1 and 0, and a JSON column takes the JSON that a string holds, or an array or object without its spaces.',
      type: 'boolean',
    },
    json_fields: {
      description: 'Has no effect: only the selected fields are ever read.',
      type: 'array',
      items: { type: 'string' },
    },
  },
} as const;

export type JsonOptions = OptionsOf<typeof jsonOptions>;
