import { foreignCharset } from '../core/charset.ts';
import type { Format } from '../core/format.ts';
import type { JsonObject } from '../core/json.ts';

/** Says why a pipeline cannot have its CHARSET_NAME, if it cannot. */
export async function checkCharset(
  format: Format,
  options: JsonObject,
  hasPartitions: boolean,
): Promise<string | undefined> {
  const name = foreignCharset(format, options);
  if (name === undefined) return undefined;
  if (hasPartitions) return 'CHARSET_NAME applies to files. Messages must be UTF-8.';
  if (format.typeOf?.([], options)?.kind === 'blob')
    return `${format.names[0].toUpperCase()} records are bytes, so CHARSET_NAME does not apply to them.`;
  const { isCharset } = await import('../codecs/charsets.ts');
  if (await isCharset(name)) return undefined;
  return `CHARSET_NAME '${name}' is not a character set that can be read. Some that can are windows-1252, ISO-8859-1, Shift_JIS, GBK, UTF-16 and IBM1047.`;
}
