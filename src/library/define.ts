import { hash } from 'node:crypto';
import { DATABASE } from '../../connectors/duckdb/schema.ts';
import { PenstockError } from '../core/errors.ts';
import { quoteName, quoteText } from '../core/sql-text.ts';
import type { Table } from '../core/target.ts';
import type { Engine } from '../engine/engine.ts';
import type { Mentioned } from '../engine/pipelines.ts';
import { attachProgram, PROGRAM } from '../plan/programs.ts';
import { isSameSyntax, type PipelineSpec, type StatementOfKind } from '../sql/statement.ts';
import type { PipelineOptions } from './api/penstock.ts';
import { bindProgram, type Program, type Written } from './plan/bind-program.ts';
import { NOWHERE } from './plan/blocks.ts';

type Creation = StatementOfKind<'create-pipeline'>;

const distinct = (texts: readonly string[]): string[] => [...new Set(texts)].sort();
const nameOf = ({ connection, database, schema, name }: Table): string =>
  [connection ?? database, schema, name].filter(Boolean).map(quoteName).join('.');

/** The engine refuses any change to a rollup, or to what it reads. This stands for both, as far as they are text. */
function rollupDigest(branches: Written['branches'], reads: readonly string[]): string {
  const written = branches
    .flatMap(({ ways }) => ways)
    .filter((way) => way.some((stage) => stage.kind === 'into' && /\bGROUP\s+BY\b/i.test(stage.options.clauses ?? '')))
    .flat()
    .flatMap((stage): unknown[] => {
      if (stage.kind === 'into') return [stage.table, stage.options.columns, stage.options.clauses];
      return stage.kind === 'select' ? [stage.columns] : stage.kind === 'where' ? [stage.condition] : [];
    });
  return hash('sha256', JSON.stringify([reads, written]));
}

/** What the catalog keeps of a graph that is made in code: all that its stored position depends on. */
function definitionOf(name: string, { graph, sources }: Program, { branches }: Written): string {
  const reads = Array.from(sources, ([key, fingerprint]) => quoteText(`${key}=${fingerprint}`.replace(/^=/, '')));
  return [
    `CREATE ${graph.continuous ? 'CONTINUOUS' : 'BATCH'} PIPELINE ${quoteName(name)}`,
    `SOURCE PROGRAM READS [${reads.join(', ')}]`,
    `EXTRACT FORMAT ${quoteText(distinct(branches.map(({ extract }) => extract.format.name)).join('+'))}`,
    ...distinct(graph.tables.map(nameOf)).map((table) => `INTO ${table} SELECT NULL`),
    ...(graph.rollup ? [`GROUP BY '${rollupDigest(branches, reads)}'`] : []),
  ].join('\n');
}

/** The names in a merge and what each reads. Without a merge the name is empty. */
function sourcesIn({ source }: PipelineSpec): Map<string, string | undefined> {
  if (source.name !== PROGRAM) return new Map([['', undefined]]);
  const reads = (source.options[0].value as string[]).map((read) => /^(?:([\w.]+)=)?(.*)$/s.exec(read) as string[]);
  return new Map(reads.map(([, key = '', fingerprint]) => [key, fingerprint]));
}

/** A source whose name in a merge changes would be loaded again from its start. */
function checkKeys(name: string, before: PipelineSpec, { sources }: Program): void {
  const known = sourcesIn(before);
  for (const [key, fingerprint] of known) {
    const moved = [...sources].find(([other, each]) => !known.has(other) && each === (fingerprint ?? each));
    if (!moved || sources.has(key)) continue;
    const how = key ? `under the name ${key} in merge()` : 'outside of any merge()';
    throw new PenstockError(
      `Pipeline ${name} keeps its position in ${moved[1]} ${how}, and would now load it again. Keep it so, or run DROP PIPELINE ${name} to start afresh.`,
    );
  }
}

/** Puts a graph in the catalog, and keeps its code for every start in this process. */
export async function definePipeline(
  engine: Engine,
  given: Omit<Written, 'database'> & PipelineOptions,
): Promise<Mentioned> {
  const { pipelines, parser } = engine;
  const [, stated, name] = /^(?:([^.]+)\.)?(.*)$/s.exec(given.name) as (string | undefined)[] as string[];
  const database = stated ? engine.databases.get({ name: stated, at: NOWHERE }) : DATABASE;
  const pipeline = { database, name, at: NOWHERE };
  const written = { ...given, database, name };
  const program = await bindProgram(engine, written);
  const creation = parser.parse(definitionOf(name, program, written))[0] as Creation;

  const existing = pipelines.find(pipeline);
  const before = existing && pipelines.planner.statementOf(existing).spec;
  if (pipelines.runs.of(pipeline)) throw new PenstockError(`Pipeline ${name} is running. Stop it first.`);
  if (before && !isSameSyntax(before, creation.spec)) {
    if (!given.replace)
      throw new PenstockError(
        `Pipeline ${name} exists with other sources, formats, tables or mode. To change it and keep its position, pass { replace: true }.`,
      );
    checkKeys(name, before, program);
  }
  const target = engine.targetOf(database);
  const former = attachProgram(name, target, async () => (await bindProgram(engine, written)).graph);
  try {
    const script = { text: creation.text, directory: given.directory, repeatable: true };
    await pipelines.create(pipeline, { ...creation, orReplace: given.replace === true }, script);
    await pipelines.ledgers.of(pipelines.get(pipeline).id);
    return pipeline;
  } catch (error) {
    attachProgram(name, target, former);
    throw error;
  }
}
