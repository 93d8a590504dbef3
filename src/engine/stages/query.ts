import { hash } from 'node:crypto';
import type { StructField } from '../../core/column-type.ts';
import { quoteName, quoteText } from '../../core/sql-text.ts';
import type { Edit, Relation, StageStatementOf, Star } from '../../sql/databend/statement.ts';
import type { Statement } from '../../sql/statement.ts';
import type { StageContext } from './execute.ts';
import { inferSchema } from './infer-schema.ts';
import { listing } from './list.ts';
import { StageRows } from './stage-rows.ts';

/** A relation's temporary table. */
interface Filled {
  readonly name: string;
  /** The columns that a star leaves out. */
  readonly hidden: readonly string[];
}

/** Reads each stage of a statement into a temporary table, and has DuckDB run it on those. */
export async function query(statement: Statement & StageStatementOf<'query'>, context: StageContext): Promise<void> {
  const { relations, stars, edits, text, at } = statement;
  const names = relations.map(tableNameOf);
  try {
    const tables = new Map<Relation, Filled>();
    for (const [index, relation] of relations.entries())
      tables.set(relation, { name: names[index], hidden: await fill(names[index], relation, context) });
    const renamings = Array.from(tables, ([{ start, end }, { name }]) => ({ start, end, text: name }));
    const exclusions = stars.flatMap((star) => exclusionOf(star, tables));
    const [inner] = context.engine.parser.parse(edited(text, [...edits, ...renamings, ...exclusions]));
    await context.execute({ ...inner, at });
  } finally {
    for (const name of names) await context.warehouse.connection.run(`DROP TABLE IF EXISTS temp.main.${name}`);
  }
}

/** It stands for the files in what is recorded of a CREATE TABLE … AS, so it differs when they do. */
function tableNameOf({ origin: { root, path, settings }, reads }: Relation, index: number): string {
  const digest = hash('sha256', JSON.stringify([reads, root, path, { ...settings, connection: undefined }]));
  return quoteName(`@${'stage' in root ? root.stage : 'url'} ${index + 1}-${digest.slice(0, 8)}`);
}

async function fill(name: string, relation: Relation, context: StageContext): Promise<readonly string[]> {
  const { connection } = context.warehouse;
  const create = (columns: readonly StructField[]): Promise<unknown> =>
    connection.run(
      `CREATE TEMP TABLE ${name} (${columns.map((column) => `${quoteName(column.name)} ${column.type.sql}`)})`,
    );
  if (relation.reads === 'rows') {
    const rows = await StageRows.open(relation, context);
    await create(rows.readings);
    await rows.read((select) => connection.run(`INSERT INTO temp.main.${name} ${select}`));
    return rows.hidden;
  }
  const { columns, rows } = await (relation.reads === 'list_stage' ? listing : inferSchema)(relation.origin, context);
  await create(columns);
  const given = `CAST(CAST(${quoteText(JSON.stringify(rows))} AS JSON) AS VARCHAR[][])`;
  const cells = columns.map((_, index) => `cells[${index + 1}]`);
  await connection.run(`INSERT INTO temp.main.${name} SELECT ${cells} FROM (SELECT unnest(${given}) AS cells)`);
  return [];
}

function exclusionOf({ offset, excludes, relations }: Star, tables: ReadonlyMap<Relation, Filled>): Edit[] {
  const columns = relations.flatMap((relation) => {
    const { name, hidden } = tables.get(relation) as Filled;
    return hidden.map((column) => `${relation.alias ? quoteName(relation.alias) : name}.${quoteName(column)}`);
  });
  const text = excludes ? `${columns}, ` : ` EXCLUDE (${columns})`;
  return columns.length > 0 ? [{ start: offset, end: offset, text }] : [];
}

/** Every line keeps its number, so that DuckDB's errors keep their places. */
function edited(text: string, edits: readonly Edit[]): string {
  return edits
    .toSorted((left, right) => right.start - left.start)
    .reduce((result, { start, end, text: put }) => {
      const blanked = result.slice(start, end).replace(/[^\n]/g, ' ');
      const padding = blanked.includes('\n') ? blanked : blanked.slice(put.length);
      return result.slice(0, start) + put + padding + result.slice(end);
    }, text);
}
