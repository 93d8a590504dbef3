import type { Format } from '../../../src/core/format.ts';

export const parquet: Format = {
  names: ['parquet'],
  options: { type: 'object', additionalProperties: false, properties: {} },
  pointIsDecimal: true,
  container: {
    isTyped: true,
    async *listGroups(file, _, paths) {
      yield* (await import('./row-groups.ts')).listRowGroups(file, paths);
    },
    createDecoder: async () => (await import('./prepare.ts')).prepareRowGroup,
    join: async (model, groups) => (await import('./join.ts')).joinRowGroups(model, groups),
  },
};
