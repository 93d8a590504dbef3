import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { chartOf } from './chart.ts';
import type { Result } from './trial.ts';

const MARKED = /(?<=<!-- results -->\n)[\s\S]*(?=<!-- end of results -->)/;

/** As the linter wants it, with the tables' columns aligned. */
function formatted(input: string): string {
  const biome = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');
  return execFileSync(process.execPath, [biome, 'format', '--stdin-file-path=page.md'], { input, encoding: 'utf8' });
}

/** Puts the table between a page's markers, and the chart in a file beside it. */
export function writePage(path: string, results: readonly Result[], table: readonly string[]): void {
  const page = readFileSync(path, 'utf8');
  if (!MARKED.test(page)) throw new Error(`${path} needs the lines <!-- results --> and <!-- end of results -->.`);
  const chart = path.replace(/(\.md)?$/, '.svg');
  const section = `\n![Penstock's speed over each peer's, with the goals](${basename(chart)})\n\n${table.join('\n')}\n\n`;
  writeFileSync(chart, chartOf(results));
  writeFileSync(path, formatted(page.replace(MARKED, () => section)));
}
