import type { Field } from '../../../src/core/field.ts';
import type { Format } from '../../../src/core/format.ts';
import { checkField, checkTextOptions } from './layout.ts';
import type { LineScanner } from './line-scanner.ts';
import { type FixedOptions, fixedOptions } from './options.ts';

async function createScanner(options: FixedOptions, fields: readonly Field[]): Promise<LineScanner> {
  const { LineScanner } = await import('./line-scanner.ts');
  return new LineScanner(options, fields);
}

export const fixed: Format<FixedOptions> = {
  names: ['fixed', 'fixed_width'],
  options: fixedOptions,
  pointIsDecimal: false,
  checkOptions: checkTextOptions,
  checkField,
  scanning: {
    createScanner,
    createSplitter: () => (bytes) => bytes.lastIndexOf('\n') + 1 || bytes.lastIndexOf('\r') + 1,
  },
  messaging: {
    createScanner,
    checkOptions: async ({ num_header_lines }) =>
      num_header_lines > 0 ? 'NUM_HEADER_LINES is for files: a message is one record.' : undefined,
  },
};
