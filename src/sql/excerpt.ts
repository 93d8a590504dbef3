import type { Location } from '../core/errors.ts';

/** Words that the statements with secrets in them have, misspelt or not. */
const NEAR_SECRETS = /secr|passw|passph|token|cred|access_?key|ssl_key|sasl|config|:\/\/[^\s/]*@/i;

/** The line of a mistake, with a mark under it. A script that may hold a secret is not quoted at all. */
export function excerpt(script: string, { line, column }: Location): string {
  const text = script.split(/\r\n?|\n/)[line - 1];
  if (text === undefined || NEAR_SECRETS.test(script)) return '';
  const start = Math.max(0, column - 60);
  return `\n  ${text.slice(start, column + 40).replaceAll('\t', ' ')}\n  ${' '.repeat(column - 1 - start)}^`;
}
