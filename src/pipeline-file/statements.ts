import { suggest } from '../core/names.ts';
import { quoteName } from '../core/sql-text.ts';
import { unquoteName } from '../sql/tokens.ts';
import { type Component, fileSource, formatOf, kafkaSource } from './components.ts';
import { constant } from './constants.ts';
import { type Expression, expressionOf } from './formulas.ts';
import { type KeyPath, Mistake } from './mistake.ts';
import type { Formula, PipelineFile, Routing } from './shape.ts';

/** Some SQL, and the part of the file that it stands for. */
export interface Clause {
  readonly sql: string;
  readonly path: KeyPath;
}

interface Block {
  readonly clauses: readonly Clause[];
  readonly expressions: readonly Expression[];
}

/** A pipeline for each topic or file group. All are made before any starts, so that a mistake loads nothing. */
export function statementsOf(file: PipelineFile, id: string): Clause[] {
  const section = file.source.file_groups ? 'file_groups' : 'topics';
  const routings = Object.entries(checkedRoutings(file, section));
  const nameOf = (group: string): string => quoteName(`${id}_${group}`);
  const limit = file.error_limit === undefined ? '' : ` ERROR LIMIT ${file.error_limit}`;
  const creations = routings.flatMap(([group, routing]) => {
    const path = ['transform', section, group];
    const blocks = Object.keys(routing.tables).map((table) => blockOf(file, routing, table, path));
    return [
      { sql: `CREATE OR REPLACE ${file.mode ? `${file.mode.toUpperCase()} ` : ''}PIPELINE ${nameOf(group)}`, path },
      ...componentClauses('SOURCE', section === 'topics' ? kafkaSource(file, id, group) : fileSource(file, group)),
      ...componentClauses(
        'EXTRACT FORMAT',
        formatOf(
          file,
          group,
          blocks.flatMap(({ expressions }) => expressions),
        ),
      ),
      ...blocks.flatMap(({ clauses }) => clauses),
      { sql: ';', path },
    ];
  });
  const starts = routings.map(([group]) => ({
    sql: `START PIPELINE ${nameOf(group)}${limit};`,
    path: ['transform', section, group],
  }));
  return [...creations, ...starts];
}

/** The sections must agree on the names of the groups. */
function checkedRoutings(
  { source, extract, transform }: PipelineFile,
  section: 'topics' | 'file_groups',
): Record<string, Routing> {
  const other = section === 'topics' ? 'file_groups' : 'topics';
  const routings = transform[section];
  if (transform[other]) throw new Mistake(['transform', other], `A source of type ${source.type} takes ${section}.`);
  if (!routings) throw new Mistake(['transform', section], 'This is missing.');
  const names = Object.keys(routings);
  const agree = (used: readonly string[], path: KeyPath, known: readonly string[], home: string): void => {
    const stray = used.find((name) => !known.includes(name));
    if (stray !== undefined) throw new Mistake([...path, stray], `This is not in ${home}.${suggest(stray, known)}`);
  };
  const declared = source.file_groups ? Object.keys(source.file_groups) : names;
  agree(names, ['transform', section], declared, 'source.file_groups');
  agree(declared, ['source', 'file_groups'], names, `transform.${section}`);
  agree(Object.keys(extract ?? {}), ['extract'], names, `transform.${section}`);
  const folded = names.map((name) => name.toLowerCase());
  const twin = names.find((_, index) => folded.indexOf(folded[index]) < index);
  if (twin)
    throw new Mistake(
      ['transform', section, twin],
      "This differs from another only by case, which pipelines' names do not. Put it in a file of its own.",
    );
  return routings;
}

function componentClauses(opening: string, { name, path, options }: Component): Clause[] {
  return [
    { sql: `${opening} ${name}`, path },
    ...Array.from(options, ([option, setting]) => ({
      sql: `  ${option.toUpperCase()} ${constant(setting.value)}`,
      path: setting.path,
    })),
  ];
}

function blockOf({ transform }: PipelineFile, routing: Routing, table: string, groupPath: KeyPath): Block {
  const path = [...groupPath, 'tables', table];
  const { columns, filter } = routing.tables[table];
  const filterAt = (formula: Formula | undefined, at: KeyPath): Expression[] =>
    formula ? [expressionOf(formula, [...at, 'filter'])] : [];
  const filters = [...filterAt(routing.filter, groupPath), ...filterAt(filter, path)];
  const names = Object.keys(columns);
  const values = names.map((name) => expressionOf(columns[name], [...path, 'columns', name]));
  const clauses = [
    { sql: `INTO ${tableName(table, transform, path)} SELECT`, path },
    ...values.map((value, index) => ({
      ...value,
      sql: `  ${value.sql} AS ${quoteName(bareName(names[index]))}${index < names.length - 1 ? ',' : ''}`,
    })),
    ...filters.map((test, index) => ({ ...test, sql: `${index === 0 ? 'WHERE' : '  AND'} ${test.sql}` })),
  ];
  return { clauses, expressions: [...values, ...filters] };
}

/** A name may be written in double quotes, as in SQL. */
function bareName(written: string): string {
  return /^".+"$/s.test(written) ? unquoteName(written) : written;
}

function tableName(written: string, { database, schema }: PipelineFile['transform'], path: KeyPath): string {
  const parts = written.match(/"(?:[^"]|"")+"|[^.]+/g) ?? [];
  if (parts.length === 0 || parts.length > 3 || parts.join('.') !== written)
    throw new Mistake(path, 'A table is named as table, schema.table or database.schema.table.');
  const outer = [database, schema ?? (database && 'public')].slice(0, 3 - parts.length);
  return [...outer.filter((part) => part !== undefined), ...parts].map((part) => quoteName(bareName(part))).join('.');
}
