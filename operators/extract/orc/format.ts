import type { Format } from '../../../src/core/format.ts';

export const orc: Format = {
  names: ['orc'],
  options: { type: 'object', additionalProperties: false, properties: {} },
  pointIsDecimal: true,
  container: {
    isTyped: true,
    async *listGroups(file, _options, paths) {
      const { listStripes } = await import('./file/stripes.ts');
      yield* listStripes(file, paths);
    },
    createDecoder: async () => (await import('./decode-stripe.ts')).decodeStripe,
  },
};
