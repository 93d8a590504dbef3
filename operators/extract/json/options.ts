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
  },
} as const;

export type JsonOptions = OptionsOf<typeof jsonOptions>;
