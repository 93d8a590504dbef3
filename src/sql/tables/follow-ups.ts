import { quoteName, quoteText } from '../../core/sql-text.ts';
import { EXACT } from './collations.ts';
import type { Column } from './column.ts';
import type { TableOptions } from './options.ts';

export interface Definition {
  readonly name: readonly string[];
  readonly isTemporary: boolean;
  readonly orReplace: boolean;
  readonly ifNotExists: boolean;
  readonly columns: readonly Column[];
  /** The columns of each key that is declared apart from its columns. */
  readonly keys: readonly (readonly string[])[];
  readonly options: TableOptions;
}

const qualified = (name: readonly string[]): string => name.map(quoteName).join('.');

/** The statements that give a table what DuckDB's CREATE TABLE cannot say. */
export function followUps(table: Definition): string[] {
  return [...counters(table), ...comments(table), ...foldedKeys(table)];
}

/**
 * A sequence outlives its table, and stays with one that is renamed. So a plain CREATE takes a new name,
 * and one that may be repeated replaces its own. A temporary table may have been there already.
 */
function counters({ name, columns, options, isTemporary, orReplace, ifNotExists }: Definition): string[] {
  const suffix = orReplace || ifNotExists ? '' : `#${Math.random().toString(36).slice(2, 10)}`;
  const create =
    isTemporary && ifNotExists
      ? 'CREATE TEMP SEQUENCE IF NOT EXISTS'
      : `CREATE OR REPLACE ${isTemporary ? 'TEMP ' : ''}SEQUENCE`;
  return columns
    .filter(({ isCounter }) => isCounter)
    .flatMap((column) => {
      const sequence = `${name.at(-1)}#${column.name}${suffix}`;
      return [
        `${create} ${qualified([...name.slice(0, -1), sequence])} START ${options.counterStart ?? 1}`,
        // A default looks for its sequence beside its table.
        `ALTER TABLE ${qualified(name)} ALTER ${quoteName(column.name)} SET DEFAULT nextval(${quoteText(quoteName(sequence))})`,
      ];
    });
}

function comments({ name, columns, options }: Definition): string[] {
  const commentOn = (subject: string, comment: string | undefined): string[] =>
    comment ? [`COMMENT ON ${subject} IS ${quoteText(comment)}`] : [];
  return [
    ...commentOn(`TABLE ${qualified(name)}`, options.comment),
    ...columns.flatMap((column) => commentOn(`COLUMN ${qualified([...name, column.name])}`, column.comment)),
  ];
}

/** DuckDB's keys compare bytes whatever the collation, so a second index holds the folded values. */
function foldedKeys({ name, columns, keys }: Definition): string[] {
  const collations = new Map(columns.map((column) => [column.name.toLowerCase(), column.collation]));
  return [...columns.filter(({ isKey }) => isKey).map((column) => [column.name]), ...keys]
    .filter((key) => key.some((column) => collations.get(column.toLowerCase())))
    .map((key) => {
      const folded = key.map((column) => (collations.get(column.toLowerCase()) ?? EXACT).fold(quoteName(column)));
      const index = quoteName([name.at(-1), ...key].join('#'));
      return `CREATE UNIQUE INDEX IF NOT EXISTS ${index} ON ${qualified(name)} (${folded.join(', ')})`;
    });
}
