import type { Json } from '../core/json.ts';
import { plural } from '../core/names.ts';
import type { ResultFormat } from './usage.ts';

type Rows = readonly (readonly Json[])[];

/** Gives the text of one result, piece by piece. */
export interface Printer {
  rows(rows: Rows): string;
  end(): string;
}

/** A table takes its column widths from this many rows, and then flows. */
const MEASURED_ROWS = 2000;

function textOf(cell: Json): string {
  return typeof cell === 'object' ? JSON.stringify(cell) : String(cell);
}

/** Data must not be able to move the cursor or recolour the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) =>
    character < ' ' ? JSON.stringify(character).slice(1, -1) : `\\u00${character.charCodeAt(0).toString(16)}`,
  );
}

function jsonPrinter(names: readonly string[]): Printer {
  const keys = names.map((name) => `${JSON.stringify(name)}:`);
  return {
    rows: (rows) => rows.map((row) => `{${row.map((cell, index) => keys[index] + JSON.stringify(cell))}}\n`).join(''),
    end: () => '',
  };
}

function csvPrinter(names: readonly string[]): Printer {
  const field = (cell: Json): string => {
    const text = cell === null ? '' : textOf(cell);
    return cell === '' || /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  let header: Rows = [names];
  const rows = (more: Rows): string => {
    const text = [...header, ...more].map((row) => `${row.map(field)}\n`).join('');
    header = [];
    return text;
  };
  return { rows, end: () => rows([]) };
}

function tablePrinter(names: readonly string[]): Printer {
  const cellText = (cell: Json): string => (cell === null ? 'NULL' : printable(textOf(cell)));
  let held: (readonly Json[])[] = [];
  let widths: number[] | undefined;
  let count = 0;
  const line = (row: readonly Json[]): string => {
    const cells = row.map((cell, index) =>
      cellText(cell)[typeof cell === 'number' ? 'padStart' : 'padEnd'](widths?.[index] ?? 0),
    );
    return `${cells.join('  ').trimEnd()}\n`;
  };
  const flush = (): string => {
    let heading = '';
    if (!widths) {
      widths = names.map((name, index) =>
        held.reduce((width, row) => Math.max(width, Math.min(200, cellText(row[index]).length)), cellText(name).length),
      );
      heading = line(names) + line(widths.map((width) => '-'.repeat(width)));
    }
    const text = heading + held.map(line).join('');
    held = [];
    return text;
  };
  return {
    rows(rows) {
      held = held.concat(rows);
      count += rows.length;
      return count >= MEASURED_ROWS ? flush() : '';
    },
    end: () => `${flush()}(${plural(count, 'row')})\n`,
  };
}

export const PRINTERS: Readonly<Record<ResultFormat, (names: readonly string[]) => Printer>> = {
  table: tablePrinter,
  csv: csvPrinter,
  json: jsonPrinter,
};
