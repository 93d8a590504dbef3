import type { Json } from '../core/json.ts';

/** A value as the statements about pipelines spell it, on one line. */
export function constant(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(constant).join(', ')}]`;
  if (typeof value !== 'string') return String(value).toUpperCase();
  const quoted = `'${value.replaceAll("'", "''")}'`;
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return /\p{Cc}/u.test(value) ? `e${quoted.replace(/[\p{Cc}\\]/gu, escaped)}` : quoted;
}
