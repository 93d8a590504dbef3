import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const REFERENCE = fileURLToPath(new URL('../../../shared/reference', import.meta.url));

/** The text of a vendor's page, which lives beside the checkout. Without it the test is skipped, and says so. */
export function referencePage(context, name) {
  context.skip(!existsSync(REFERENCE), '../shared/reference is absent');
  return readFileSync(join(REFERENCE, `${name}.txt`), 'utf8');
}

/** The page from the first `opening` on. */
export function from(page, opening) {
  const start = page.indexOf(opening);
  if (start < 0) throw new Error(`The page has no "${opening}".`);
  return page.slice(start);
}

/** What lies after the first `opening`, up to the next `closing`. */
export function between(page, opening, closing) {
  const rest = from(page, opening).slice(opening.length);
  return rest.slice(0, rest.length - from(rest, closing).length);
}

/** The statement that starts with `opening`, up to the first semicolon that ends a line. */
export function statement(page, opening) {
  return /^.*?;(?=[ \t]*$)/ms.exec(from(page, opening))[0];
}

/** Puts our endpoints, paths and keys in place of the page's. Each must be there. */
export function filledIn(text, replacements) {
  return Object.entries(replacements).reduce((result, [placeholder, value]) => {
    from(result, placeholder);
    return result.replaceAll(placeholder, () => value);
  }, text);
}

/** The first table drawn with bars after `opening`, as an object of printed cells for each row. */
export function printedTable(page, opening) {
  const [drawing] = /(?:^[ \t]*[-+|│┌├└].*[-+|│┐┤┘][ \t]*(?:\n|$))+/m.exec(from(page, opening));
  const [names, ...rows] = drawing
    .split('\n')
    .filter((line) => /^\s*[|│]/.test(line))
    .map((line) =>
      line
        .split(/[|│]/)
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  return rows.map((cells) => Object.fromEntries(names.map((name, index) => [name, cells[index]])));
}
