import type { Format } from './format.ts';
import type { JsonObject } from './json.ts';

/** An option of every format that is scanned. */
export const charsetOptions = {
  type: 'object',
  additionalProperties: false,
  properties: {
    charset_name: {
      description:
        'The character set of the files, such as `windows-1252`, `Shift_JIS`, `UTF-16` or `IBM1047`. Unless stated, UTF-8.',
      type: 'string',
      minLength: 1,
    },
  },
} as const;

/** A name with no case or punctuation. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, '');
}

/** The character set that a source must turn into UTF-8, if any. A format with an option of that name does its own. */
export function foreignCharset(format: Format, options: JsonObject): string | undefined {
  const name = options.charset_name as string | undefined;
  const isUtf8 = name === undefined || /^utf8(mb[34])?$/.test(plainName(name));
  return isUtf8 || 'charset_name' in format.options.properties ? undefined : name;
}
