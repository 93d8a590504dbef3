import type { FormatDefinition, Splitter } from '../../../src/core/format.ts';
import { type JsonOptions, jsonOptions } from './options.ts';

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

export const json: FormatDefinition<JsonOptions> = {
  names: ['json'],
  options: jsonOptions,
  pointIsDecimal: true,
  createSplitter,

  async createScanner(options, fields) {
    const { JsonScanner } = await import('./scanner.ts');
    return new JsonScanner(options, fields);
  },
};
