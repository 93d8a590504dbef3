import { isMentioned } from '../../connectors/duckdb/definitions.ts';
import { DuckDbTarget } from '../../connectors/duckdb/target.ts';
import type { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import type { ClusterNode } from '../cluster/node.ts';
import { Signal } from '../core/signal.ts';
import { optionNames } from '../plan/option-names.ts';
import { Resources } from '../runtime/flow.ts';
import type { WorkerPool } from '../runtime/worker-pool.ts';
import { ScriptParser } from '../sql/script.ts';
import type { StatementOfKind } from '../sql/statement.ts';
import { Catalog } from '../state/catalog.ts';
import type { Store } from '../state/store.ts';
import { Targets } from '../targets/targets.ts';
import { DatabaseChanges } from './database-changes.ts';
import { Destinations } from './destinations.ts';
import { Pipelines } from './pipelines.ts';
import type { Sink } from './protocol.ts';
import { ErrorRetention } from './retention/error-retention.ts';
import { Session, type SessionOptions } from './session.ts';
import { Slots } from './slots.ts';
import type { SystemSchema } from './system/system-schema.ts';
import { WarehouseSession } from './warehouse-session.ts';

export interface EngineParts {
  readonly dataDirectory: string;
  readonly store: Store;
  readonly pool: WorkerPool;
  readonly warehouse: Promise<Warehouse>;
}

/** How a process that serves many shares itself out. */
export interface Limits {
  /** The bytes that all pipelines may hold between reading and committing. */
  readonly budgetBytes: number;
  readonly warehouseBytes?: number;
  readonly warehouseThreads?: number;
  /** How many of the users' statements may be in DuckDB at once. */
  readonly queries: number;
  /** Those that it shares its pipelines with. */
  readonly cluster?: ClusterNode;
}

const SYSTEM_NAMES = /\b(sys|information_schema)\b/i;

/** Everything that runs in the process that holds a data directory. */
export class Engine {
  readonly parser: ScriptParser;
  readonly warehouse: Warehouse;
  readonly resources: Resources;
  readonly pipelines: Pipelines;
  readonly databases: DatabaseChanges;
  readonly store: Store;
  readonly destinations: Destinations;
  readonly errorRetention = new ErrorRetention(this);
  private readonly targets = new Map<string, Targets>();
  private readonly quieter = new Signal();
  private slots = new Slots(Number.POSITIVE_INFINITY);
  private requests = 0;
  private systemTables: Promise<SystemSchema> | undefined;
  /** Whether a definition names a system table. It is kept until a statement may have changed that. */
  private lastMention: { readonly version: number; readonly isFound: boolean } | undefined;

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
    this.destinations = new Destinations(store, { engine: warehouse, dataDirectory: resources.dataDirectory });
    this.pipelines = new Pipelines({
      store,
      catalog,
      parser: this.parser,
      engine: warehouse,
      targetOf: (database) => this.targetOf(database),
      resources,
    });
    this.databases = new DatabaseChanges(warehouse, catalog, this.pipelines);
    this.pipelines.runs.ends.subscribe(() => this.quieter.raise());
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
      await engine.databases.recover();
      await engine.pipelines.recover();
      await engine.errorRetention.open();
      return engine;
    } catch (error) {
      await Promise.allSettled([pool.close(), opening.then((warehouse) => warehouse.close())]);
      await store.close();
      throw error;
    }
  }

  /** Comes before the first session. */
  async limit({ budgetBytes, warehouseBytes, warehouseThreads, queries, cluster }: Limits): Promise<void> {
    this.resources.budget.limit = budgetBytes;
    this.slots = new Slots(queries);
    this.pipelines.planner.cluster = cluster;
    await this.warehouse.share(warehouseBytes, warehouseThreads);
  }

  /** With `hearsAll`, the sink also gets the logs of pipelines that other sessions started. */
  async connect(sink: Sink, hearsAll = false, options: SessionOptions = {}): Promise<Session> {
    const warehouse = new WarehouseSession(this.warehouse, await this.warehouse.connect(), this.slots);
    warehouse.streams = options.streams === true;
    const guard = options.isReadOnly ? new (await import('./read-only/guard.ts')).Guard(this, warehouse) : undefined;
    return new Session(this, warehouse, sink, hearsAll, guard);
  }

  /** All that a database's pipelines can load. A table's name need not state that database. */
  targetOf(database: string): Targets {
    const target =
      this.targets.get(database) ??
      new Targets(
        new DuckDbTarget(this.warehouse, database),
        (name) => this.destinations.connect(name, database),
        this.store,
      );
    this.targets.set(database, target);
    return target;
  }

  /** Whether a statement names a system table, or could reach one through a view or macro, or from inside a transaction. */
  async mayReadSystemTables({ text, effect }: StatementOfKind<'warehouse'>): Promise<boolean> {
    const { warehouse } = this;
    if (effect === 'begin' || SYSTEM_NAMES.test(text)) return true;
    if (effect === 'other') return false;
    const { version } = warehouse.changes;
    if (this.lastMention && this.lastMention.version === version) return this.lastMention.isFound;
    const isFound = await warehouse.borrow((connection) =>
      isMentioned(connection, warehouse.databases.names, SYSTEM_NAMES),
    );
    if (version !== undefined) this.lastMention = { version, isFound };
    return isFound;
  }

  /** Makes the system tables ready to be read. A script that only loads never pays for it. */
  async prepareSystemTables(): Promise<void> {
    this.systemTables ??= import('./system/system-schema.ts').then(({ SystemSchema }) =>
      SystemSchema.create(this.warehouse, this.pipelines, this.errorRetention),
    );
    await (await this.systemTables).refresh();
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
    return this.requests === 0 && this.pipelines.runs.running.size === 0;
  }

  /** Resolves when no pipeline runs and no session has a request under way. */
  async quiet(): Promise<void> {
    while (!this.isQuiet) await this.quieter.wait();
  }

  stopAll(): Promise<void> {
    return this.pipelines.stop(() => true);
  }

  /** Its sessions must be closed first. */
  async close(): Promise<void> {
    await this.stopAll();
    await this.errorRetention.close();
    await this.destinations.close();
    await Promise.all([this.resources.pool.close(), this.warehouse.close()]);
    await this.store.close();
  }
}
