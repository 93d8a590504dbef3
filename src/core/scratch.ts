import type { SqlEngine } from './sql-engine.ts';

const PLACES = {
  shared: { schema: 'sys._staging', creation: 'CREATE SCHEMA IF NOT EXISTS sys._staging; CREATE TABLE' },
  temporary: { schema: 'temp.main', creation: 'CREATE TEMPORARY TABLE' },
};

/** With up to this many keys on its small side, a join uses the other side's index. DuckDB's own limit is 50. */
const USE_INDEXES = 'SET dynamic_or_filter_threshold = 2048';

let tables = 0;

/** Tables in the engine's memory, which hold the steps of one batch. */
export class Scratch {
  readonly engine: Pick<SqlEngine, 'query'>;
  private readonly place: keyof typeof PLACES;
  private readonly counts = new Map<string, number>();

  /** Every connection can read shared ones. A transaction that writes the warehouse can make only temporary ones. */
  constructor(engine: Pick<SqlEngine, 'query'>, place: keyof typeof PLACES = 'shared') {
    this.engine = engine;
    this.place = place;
  }

  /** Runs a query once, and gives the name of a table with its rows. Their `rowid` rises in the query's order. */
  async keep(query: string): Promise<string> {
    const { schema, creation } = PLACES[this.place];
    const name = `${schema}."#scratch${++tables}"`;
    const [[count]] = await this.engine.query(`${USE_INDEXES}; ${creation} ${name} AS ${query}`);
    this.counts.set(name, count as number);
    return name;
  }

  countOf(name: string): number {
    return this.counts.get(name) as number;
  }

  async drop(): Promise<void> {
    const names = [...this.counts.keys()];
    this.counts.clear();
    if (names.length > 0) await this.engine.query(names.map((name) => `DROP TABLE ${name}`).join(';'));
  }
}
