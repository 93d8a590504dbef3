import { PenstockError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import type { PipelineName } from '../../core/target.ts';
import { isContinuous } from '../../plan/plan.ts';
import { exported } from '../../sql/exported.ts';
import type { StatementOfKind } from '../../sql/statement.ts';
import type { CatalogEntry, PipelineStatus } from '../../state/catalog.ts';
import type { Engine } from '../engine.ts';
import { progressOf } from '../progress.ts';
import { Monitor, type Sample } from './monitor.ts';
import { bottleneckOf, type Stage, stagesOf } from './stages.ts';

export interface PipelineSummary extends PipelineName {
  readonly id: string;
  readonly status: PipelineStatus | 'STOPPING';
  readonly message: string | null;
  readonly retrying: boolean;
  readonly mode: 'BATCH' | 'CONTINUOUS';
  readonly source: string;
  readonly format: string;
  readonly tables: string[];
  readonly created_at: number;
  readonly records_loaded: number;
  readonly records_filtered: number;
  readonly records_rejected: number;
  readonly files_done: number;
  readonly files_failed: number;
  readonly files_total: number;
  readonly lag: number;
  readonly lag_unit: 'bytes' | 'messages';
  readonly records_per_second: number;
  readonly bytes_per_second: number;
}

export interface PipelineGraph {
  readonly stages: Stage[];
  readonly tables: string[];
  readonly bottleneck: Stage['id'] | null;
  readonly credits_bytes: number;
}

export interface Paging {
  readonly limit: number;
  readonly offset: number;
  /** Of files. */
  readonly status?: string;
}

export class NoSuchPipeline extends PenstockError {}

const NAMES = 'database_name, pipeline_name, pipeline_id';
const LISTS = {
  files: { table: 'pipeline_files', hidden: NAMES, order: 'filename' },
  partitions: { table: 'pipeline_partitions', hidden: NAMES, order: 'topic, partition_id' },
  rejects: {
    table: 'pipeline_errors',
    hidden: `${NAMES}, raw_bytes`,
    order: 'created_at DESC, source_name DESC, position DESC, record_number DESC',
  },
};

export type ListName = keyof typeof LISTS;

/** What a daemon shows of its pipelines. It changes nothing. */
export class Overview {
  readonly monitor: Monitor;
  private readonly engine: Engine;
  private readonly parsed = new WeakMap<CatalogEntry, StatementOfKind<'create-pipeline'>>();

  constructor(engine: Engine) {
    this.engine = engine;
    this.monitor = new Monitor(engine.pipelines);
  }

  get(pipeline: PipelineName): CatalogEntry {
    const entry = this.engine.pipelines.find(pipeline);
    if (!entry) throw new NoSuchPipeline(`There is no pipeline ${pipeline.database}.${pipeline.name}.`);
    return entry;
  }

  async summary(entry: CatalogEntry): Promise<PipelineSummary> {
    const { runs, ledgers } = this.engine.pipelines;
    await ledgers.of(entry.id);
    const { spec } = this.statementOf(entry);
    const run = runs.of(entry)?.run;
    const progress = progressOf(ledgers, entry);
    const [source, , load] = this.graph(entry).stages;
    return {
      database: entry.database,
      name: entry.name,
      id: entry.id,
      status: run?.isStopping ? 'STOPPING' : entry.status,
      message: run?.outage ?? entry.message ?? null,
      retrying: run?.outage !== undefined,
      mode: isContinuous(spec) ? 'CONTINUOUS' : 'BATCH',
      source: source.label,
      format: spec.format.name.toUpperCase(),
      tables: [...entry.tables],
      created_at: entry.createdAt,
      records_loaded: progress.loaded,
      records_filtered: progress.filtered,
      records_rejected: progress.rejected,
      files_done: progress.filesDone,
      files_failed: progress.filesFailed,
      files_total: progress.filesTotal,
      lag: progress.bytesTotal - progress.bytesDone,
      lag_unit: entry.hasPartitions ? 'messages' : 'bytes',
      records_per_second: load.rate,
      bytes_per_second: source.rate,
    };
  }

  /** Without its secrets. */
  definition(entry: CatalogEntry): string {
    return exported(this.statementOf(entry), entry.name);
  }

  graph(entry: CatalogEntry): PipelineGraph {
    const { source, format } = this.statementOf(entry).spec;
    const running = this.engine.pipelines.runs.of(entry);
    // In an outage no stage works, and the status says which system is down.
    const rates = running?.run.outage ? undefined : this.monitor.rates(entry);
    const stages = stagesOf(source.name.toUpperCase(), format.name.toUpperCase(), rates);
    const credits_bytes = running?.meter.credits ?? 0;
    return { stages, tables: [...entry.tables], bottleneck: bottleneckOf(stages), credits_bytes };
  }

  history(entry: CatalogEntry, since: number): Sample[] {
    return this.monitor.history(entry).filter(({ at }) => at > since);
  }

  /** A page of a pipeline's rows in a system table. */
  async list(name: ListName, { id }: CatalogEntry, paging: Paging): Promise<{ total: number; items: JsonObject[] }> {
    const { table, hidden, order } = LISTS[name];
    const { limit, offset, status } = paging;
    const rows = `FROM sys.${table} WHERE pipeline_id = $1 ${status ? 'AND status = $2' : ''}`;
    const parameters = status ? [id, status] : [id];
    await this.engine.prepareSystemTables();
    return this.engine.warehouse.transaction(async (connection) => {
      const [[total]] = await connection.rows<[number]>(`SELECT count(*) ${rows}`, parameters);
      const page = `SELECT * EXCLUDE (${hidden}) ${rows} ORDER BY ${order} LIMIT ${limit} OFFSET ${offset}`;
      const { columns = [], chunks } = await connection.query(page, parameters);
      const items: JsonObject[] = [];
      for await (const chunk of chunks)
        for (const row of chunk) items.push(Object.fromEntries(columns.map((column, index) => [column, row[index]])));
      return { total, items };
    });
  }

  private statementOf(entry: CatalogEntry): StatementOfKind<'create-pipeline'> {
    const statement = this.parsed.get(entry) ?? this.engine.pipelines.planner.statementOf(entry);
    this.parsed.set(entry, statement);
    return statement;
  }
}
