import { readFileSync } from 'node:fs';

/** A page's blocks of code in one language, one after another. */
export function codeIn(page, language) {
  const text = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');
  return Array.from(text.matchAll(/^```(\w+)\n(.*?)^```/gms), ([, kind, code]) => (kind === language ? code : '')).join(
    '',
  );
}
