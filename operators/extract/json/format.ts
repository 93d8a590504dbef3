import type { Field } from '../../../src/core/field.ts';
import type { Format, Splitter } from '../../../src/core/format.ts';
import { type JsonOptions, jsonOptions } from './options.ts';
import type { JsonScanner } from './scanner.ts';

/** The indent of the first record, and its text to the end of its first key. */
const FIRST_KEY = /^[^{]*?(\n[ \t]*)?(\{\s*"[^"\\]*")/;
const LOOKED_AT_BYTES = 4096;

/** Records of one file tend to start alike: at one indent, and with one key. */
function createSplitter(): Splitter {
  let lead: string | undefined;
  return (bytes) => {
    const unindented = bytes.lastIndexOf('\n{');
    if (unindented >= 0) return unindented + 1;
    if (lead === undefined) {
      const [, indent, opening] = FIRST_KEY.exec(bytes.toString('latin1', 0, LOOKED_AT_BYTES)) ?? [];
      lead = opening === undefined ? '\n' : (indent ?? '') + opening;
    }
    const last = bytes.lastIndexOf(lead, undefined, 'latin1');
    return Math.max(0, lead.startsWith('\n') ? last + 1 : last);
  };
}

async function createScanner(options: JsonOptions, fields: readonly Field[]): Promise<JsonScanner> {
  const { JsonScanner } = await import('./scanner.ts');
  return new JsonScanner(options, fields);
}

export const json: Format<JsonOptions> = {
  names: ['json'],
  options: jsonOptions,
  pointIsDecimal: true,
  readsNested: true,
  rescues: true,
  scanning: { createSplitter, createScanner },
  messaging: {
    createScanner,
    checkOptions: async ({ unwrap_array }) =>
      unwrap_array ? 'UNWRAP_ARRAY is for files: a message is one record.' : undefined,
  },
};
