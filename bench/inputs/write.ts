import { appendFileSync, linkSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Input } from '../suite/stage.ts';

/** Starts a seeded run of lines, which must be asked for in order. */
export type Lines = () => (row: number) => string;

const LINES_A_WRITE = 5000;
const FILES_A_FOLDER = 1000;
export const TINY_FILE_ROWS = 5;
export const TINY_FILE_COUNT = 100_000;

export function textOf(lineAt: (row: number) => string, from: number, to: number): string {
  return Array.from({ length: to - from }, (_, offset) => `${lineAt(from + offset)}\n`).join('');
}

export function oneFile(name: string, lines: Lines, header = ''): Input['write'] {
  return (folder, rows) => {
    const lineAt = lines();
    writeFileSync(join(folder, name), header);
    for (let row = 0; row < rows; row += LINES_A_WRITE)
      appendFileSync(join(folder, name), textOf(lineAt, row, Math.min(rows, row + LINES_A_WRITE)));
  };
}

/** JSON files in numbered folders, whose paths sort in the order of the rows. */
export function writeTinyFiles(folder: string, rows: number, lineAt: (row: number) => string): void {
  for (let file = 0, row = 0; row < rows; file++, row += TINY_FILE_ROWS) {
    const parent = join(folder, String(Math.floor(file / FILES_A_FOLDER)).padStart(4, '0'));
    if (file % FILES_A_FOLDER === 0) mkdirSync(parent);
    const text = textOf(lineAt, row, Math.min(rows, row + TINY_FILE_ROWS));
    writeFileSync(join(parent, `${String(file).padStart(7, '0')}.json`), text);
  }
}

/** The path of the file of an input that has just one. */
export const onlyFile = (folder: string): string => join(folder, readdirSync(folder)[0]);

/** So many hard links to the file of another input. `rows` are those of each. */
export function copiesOf(base: Input, copies: number): Input {
  return {
    name: `${copies}-copies-of-${base.name}`,
    rows: base.rows,
    async write(folder, rows, stage) {
      const source = await stage.input(base, rows);
      const [name] = readdirSync(source);
      for (let copy = 0; copy < copies; copy++) linkSync(join(source, name), join(folder, `${copy}-${name}`));
    },
  };
}
