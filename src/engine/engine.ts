import { isMentioned } from '../../connectors/duckdb/definitions.ts';
import { DATABASE } from '../../connectors/duckdb/schema.ts';
import { createSystemTables } from '../../connectors/duckdb/system-tables.ts';
import { DuckDbTarget } from '../../connectors/duckdb/target.ts';
import type { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { Signal } from '../core/signal.ts';
import { optionNames } from '../plan/option-names.ts';
import { Resources } from '../runtime/flow.ts';
import type { WorkerPool } from '../runtime/worker-pool.ts';
import { ScriptParser } from '../sql/script.ts';
import type { StatementOfKind } from '../sql/statement.ts';
import { Catalog } from '../state/catalog.ts';
import type { Store } from '../state/store.ts';
import { Pipelines } from './pipelines.ts';
import type { Client, Sink } from './protocol.ts';
import { Session } from './session.ts';
import { statusTables } from './status.ts';
import { WarehouseSession } from './warehouse-session.ts';

export interface EngineParts {
  readonly dataDirectory: string;
  readonly store: Store;
  readonly pool: WorkerPool;
  readonly warehouse: Promise<Warehouse>;
}

/** Everything that runs in the process that holds a data directory. */
export class Engine {
  readonly parser: ScriptParser;
  readonly warehouse: Warehouse;
  readonly resources: Resources;
  readonly pipelines: Pipelines;
  private readonly store: Store;
  private readonly quieter = new Signal();
  private requests = 0;
  private systemTables: Promise<void> | undefined;

  private constructor(
    store: Store,
    catalog: Catalog,
    parser: ScriptParser,
    warehouse: Warehouse,
    resources: Resources,
  ) {
    this.store = store;
    this.parser = parser;
    this.warehouse = warehouse;
    this.resources = resources;
    this.pipelines = new Pipelines({
      database: DATABASE,
      store,
      catalog,
      parser: this.parser,
      engine: warehouse,
      target: new DuckDbTarget(warehouse),
      resources,
    });
    this.pipelines.ends.subscribe(() => this.quieter.raise());
  }

  /** Takes over what it is given. The store's lock is the right to the directory. */
  static async open(
    { dataDirectory, store, pool, warehouse: opening }: EngineParts,
    willLoad: boolean,
  ): Promise<Engine> {
    const parser = new ScriptParser(optionNames);
    try {
      const catalog = await Catalog.load(store);
      if (willLoad) parser.prepare();
      const engine = new Engine(store, catalog, parser, await opening, new Resources(dataDirectory, pool));
      await engine.pipelines.recover();
      return engine;
    } catch (error) {
      await Promise.allSettled([pool.close(), opening.then((warehouse) => warehouse.close())]);
      await store.close();
      throw error;
    }
  }

  /** With `hearsAll`, the sink also gets the logs of pipelines that other sessions started. */
  async connect(sink: Sink, hearsAll = false): Promise<Client> {
    return new Session(this, new WarehouseSession(this.warehouse, await this.warehouse.connect()), sink, hearsAll);
  }

  /** Whether a statement names `sys`, or could reach it through a view or macro, or from inside a transaction. */
  async mayReadSystemTables({ text, effect }: StatementOfKind<'warehouse'>): Promise<boolean> {
    if (effect === 'begin' || /\bsys\b/i.test(text)) return true;
    return effect !== 'other' && (await this.warehouse.borrow((connection) => isMentioned(connection, 'sys')));
  }

  /** Makes `sys` ready to be read. A script that only loads never pays for it. */
  async prepareSystemTables(): Promise<void> {
    const { warehouse, pipelines } = this;
    this.systemTables ??= warehouse.borrow((connection) => createSystemTables(connection, statusTables(pipelines)));
    await Promise.all([this.systemTables, ...pipelines.all().map(({ id }) => pipelines.checkpointsOf(id))]);
  }

  async whileBusy<Result>(work: () => Promise<Result>): Promise<Result> {
    this.requests++;
    try {
      return await work();
    } finally {
      this.requests--;
      this.quieter.raise();
    }
  }

  get isQuiet(): boolean {
    return this.requests === 0 && this.pipelines.running.size === 0;
  }

  /** Resolves when no pipeline runs and no session has a request under way. */
  async quiet(): Promise<void> {
    while (!this.isQuiet) await this.quieter.wait();
  }

  stopAll(): Promise<void> {
    return this.pipelines.stopNamed(this.pipelines.all().map(({ name }) => name));
  }

  /** Its sessions must be closed first. */
  async close(): Promise<void> {
    await this.stopAll();
    await Promise.all([this.resources.pool.close(), this.warehouse.close()]);
    await this.store.close();
  }
}
