import type { Warehouse } from '../../../connectors/duckdb/warehouse.ts';
import { type ColumnType, JSON_TYPE, type StructField, TEXT } from '../../core/column-type.ts';
import type { FileAccess, FileVersion } from '../../core/files.ts';
import type { Table } from '../../core/target.ts';
import type { Graph } from '../../plan/graph.ts';
import { plan } from '../../plan/plan.ts';
import { firstRecords } from '../../runtime/preview.ts';
import { specOf } from '../../sql/databend/lower.ts';
import type { Located } from '../../sql/databend/statement.ts';
import type { PipelineSpec } from '../../sql/statement.ts';
import type { StageContext } from './execute.ts';
import { intoNowhere, type Reading, targetOf } from './readings.ts';

/** The files that a statement names, and the graphs that read them. */
export class StageFiles {
  readonly located: Located;
  readonly access: FileAccess;
  /** The endpoint of a bucket, if it is not Amazon's. */
  readonly service: string;
  private readonly context: StageContext;

  private constructor(located: Located, { source }: Graph, context: StageContext) {
    this.located = located;
    this.access = source.files as FileAccess;
    this.service = /^s3:(\S*)/.exec(source.fingerprint)?.[1] ?? '';
    this.context = context;
  }

  static async open(located: Located, context: StageContext): Promise<StageFiles> {
    const graph = await planReadings({ ...located, format: { type: 'ndjson' } }, [wholeRecord(located, TEXT)], context);
    return new StageFiles(located, graph, context);
  }

  list(): Promise<FileVersion[]> {
    return this.access.list(this.context.engine.resources.dataDirectory);
  }

  /** Those that can have records. */
  async listFilled(): Promise<FileVersion[]> {
    return (await this.list()).filter(({ size }) => size > 0);
  }

  /** A file's name as statements show it. */
  nameOf({ name }: Pick<FileVersion, 'name'>): string {
    return name.slice(this.access.root.length);
  }

  /** The columns of the first of these Parquet or ORC files that has a row. */
  async columnsOf(files: readonly FileVersion[]): Promise<readonly StructField[] | undefined> {
    const { context, located } = this;
    const graph = await planReadings(located, [wholeRecord(located, JSON_TYPE)], context);
    for (const file of files) {
      context.signal.throwIfAborted();
      const [first] = await firstRecords(reading(graph, [file]), 1, context.engine.resources, context.warn, new Map());
      if (first) return graph.transform.columnsOf?.(first.part);
    }
    return undefined;
  }
}

/** A graph, made to read these versions of these files and no others. */
export function reading(graph: Graph, files: readonly FileVersion[]): Graph {
  return { ...graph, source: (graph.source.files as FileAccess).only(files) };
}

export function wholeRecord({ at }: Located, type: ColumnType, name = 'record'): Reading {
  return { name, type, expression: { kind: 'selector', path: [], at } };
}

/** A statement's macros and types are those of its session's database. */
export async function warehouseOf({ engine, warehouse }: StageContext): Promise<Warehouse> {
  return engine.warehouse.within(await warehouse.currentDatabase());
}

/** Plans a statement's spec for a table that is already described. */
export async function planFor(table: Table, spec: PipelineSpec, context: StageContext): Promise<Graph> {
  const definition = {
    name: table.name,
    spec: { ...spec, mode: 'batch' as const },
    directory: context.script.directory,
  };
  return plan(definition, await warehouseOf(context), targetOf(table));
}

/** With `width`, a delimited record must have that many fields. */
export function planReadings(
  located: Located,
  readings: readonly Reading[],
  context: StageContext,
  width?: number,
): Promise<Graph> {
  const { table, block } = intoNowhere(readings, located.at);
  return planFor(table, specOf(located, block, width), context);
}
