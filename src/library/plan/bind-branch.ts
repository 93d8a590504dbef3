import type { Step } from '../../../operators/transform/user/call.ts';
import { derivingEngine, objectFormat } from '../../../operators/transform/user/derived.ts';
import { RowWriter } from '../../../operators/transform/user/row-writer.ts';
import { PenstockError } from '../../core/errors.ts';
import type { IntoBlock } from '../../core/expression.ts';
import type { JsonObject } from '../../core/json.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import type { Target } from '../../core/target.ts';
import type { Graph, Loading } from '../../plan/graph.ts';
import { bindBlocks, plan } from '../../plan/plan.ts';
import { checkRollupSource } from '../../plan/rollup/guards.ts';
import type { Component, PipelineMode } from '../../sql/statement.ts';
import { NOWHERE, readingBlock, tableBlock, withReaders } from './blocks.ts';
import type { Branch, Exit, SqlStage, Stage } from './nodes.ts';
import { queryOf } from './query.ts';
import type { Texts } from './texts.ts';

export interface Binder {
  readonly name: string;
  readonly mode: PipelineMode;
  readonly directory: string;
  readonly engine: SqlEngine;
  readonly target: Target;
  readonly texts: Texts;
}

/** A function and all that follows it. Without a step, it collects its rows for the program. */
export interface Call {
  readonly step?: Step;
  /** Those that take its rows as they are. */
  readonly calls: readonly Call[];
  readonly sql?: Segment & { readonly writer: RowWriter };
}

export interface Reader {
  /** The connection of the table that stands for it. */
  readonly tag: string;
  /** Its query gives the indexes of rows. */
  readonly onlyFilters: boolean;
  readonly call: Call;
}

/** All the SQL on one set of rows. The blocks for tables come first, and then one for each reader. */
export interface Segment extends Loading {
  readonly readers: readonly Reader[];
  /** Those for tables, as they were written. */
  readonly blocks: readonly IntoBlock[];
}

export interface BoundBranch {
  readonly key: string;
  /** The source, the format, and the SQL on their records. */
  readonly root: Graph & Segment;
  /** Those with SQL on the rows of functions too. */
  readonly segments: readonly Segment[];
}

export function componentOf(name: string, options: JsonObject): Component {
  const stated = Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : [{ name, value, at: NOWHERE }],
  );
  return { name, at: NOWHERE, options: stated };
}

export async function bindBranch({ key, extract, ways }: Branch, binder: Binder): Promise<BoundBranch> {
  const { name, mode, directory, engine } = binder;
  const { source, format } = extract;
  const segments: Segment[] = [];
  const { into, target, calls, readers, blocks } = await bindExits(ways, binder, segments, true);
  if (calls.length > 0) throw new PenstockError('Records become rows with select(), which must come first.');
  const spec = {
    mode,
    into,
    source: componentOf(source.definition.name, source.options),
    format: componentOf(format.name, format.options),
  };
  checkRollupSource({ ...spec, into: segments.flatMap((segment) => segment.blocks) });
  const graph = await plan(
    { name, directory, spec, source: source.definition, format: format.definition },
    engine,
    target,
  );
  const root = { ...graph, target: binder.target, readers, blocks };
  return { key, root, segments: [root, ...segments] };
}

async function bindCall(step: Step, ways: readonly Stage[][], binder: Binder, segments: Segment[]): Promise<Call> {
  const { into, target, calls, readers, blocks } = await bindExits(ways, binder, segments, false);
  if (into.length === 0) return { step, calls };
  const environment = {
    engine: derivingEngine(binder.engine),
    rules: { pointIsDecimal: true },
    pipelineName: binder.name,
    metadata: {},
    // A join would lose the order of a record's rows.
    describeTable: () => Promise.reject(new PenstockError('A lookup must come before the first function.')),
  };
  const loading = await bindBlocks(into, { format: objectFormat, formatOptions: {}, target }, environment);
  // Where rows only go whole into tables, a key that none of them has would be lost in silence.
  const takesAllKeys = ways.every((way) =>
    way.every((stage) => stage.kind === 'where' || (stage.kind === 'into' && !stage.options.columns)),
  );
  const sql = { ...loading, readers, blocks, writer: new RowWriter(loading.transform.fields, takesAllKeys) };
  segments.push(sql);
  return { step, calls, sql };
}

/** Follows each way as far as SQL goes. Ways that reach one function share it, so it runs once for a row. */
async function bindExits(ways: readonly Stage[][], binder: Binder, segments: Segment[], areRecords: boolean) {
  const exits = new Map<Exit, { readonly stages: SqlStage[]; readonly onward: Stage[][] }>();
  for (const way of ways) {
    const index = way.findIndex(({ kind }) => kind !== 'select' && kind !== 'where');
    const known = exits.get(way[index] as Exit) ?? { stages: way.slice(0, index) as SqlStage[], onward: [] };
    known.onward.push(way.slice(index + 1));
    exits.set(way[index] as Exit, known);
  }
  const tables: IntoBlock[] = [];
  const readings: IntoBlock[] = [];
  const calls: Call[] = [];
  const readers: Reader[] = [];
  for (const [exit, { stages, onward }] of exits) {
    const query = queryOf(stages, binder.texts);
    if (exit.kind === 'into') {
      tables.push(await tableBlock(exit, query, binder.texts, binder.target));
      continue;
    }
    const call = exit.kind === 'call' ? await bindCall(exit.step, onward, binder, segments) : { calls: [] };
    const tag = `#${readers.length}`;
    if (!query.columns && (areRecords || !query.where)) calls.push(call);
    else {
      readings.push(readingBlock(tag, query));
      readers.push({ tag, call, onlyFilters: !query.columns });
    }
  }
  const target = withReaders(
    binder.target,
    readers.map(({ tag }) => tag),
  );
  return { into: [...tables, ...readings], target, calls, readers, blocks: tables };
}
