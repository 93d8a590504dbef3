import type { Connection } from './connection.ts';
import { Turnstile } from './turnstile.ts';

const LOOK_MS = 500;
const MOST_CACHED_BYTES = 32 * 1024 * 1024;
const KEPT_BYTES = 8 * 1024 * 1024;

const USAGE = `SELECT sum(memory_usage_bytes) FILTER (tag = 'BASE_TABLE')::BIGINT, sum(memory_usage_bytes)::BIGINT,
  current_setting('memory_limit') FROM duckdb_memory()`;

/**
 * DuckDB keeps every block that it writes in its cache, so a long load would grow to `memory_limit`. Only lowering that
 * limit evicts them, which would starve other work. So it is done for an instant, in which no other statement runs.
 */
export class CacheTrimmer {
  /** The pipelines that have the warehouse as a target now. */
  readonly writers = new Set<object>();
  private readonly turnstile: Turnstile;
  /** Every statement is one of its queries, and a trim is its commit. */
  private readonly statements = new Turnstile();
  private trimming: Connection | undefined;
  private nextLook = Date.now() + LOOK_MS;

  constructor(turnstile: Turnstile) {
    this.turnstile = turnstile;
  }

  /** Runs a statement under the whole limit. */
  async admit<Result>(connection: Connection, statement: () => Promise<Result>): Promise<Result> {
    const leave = connection === this.trimming ? undefined : await this.statements.enterQuery();
    return statement().finally(leave);
  }

  /** For a writer between its commits. */
  async trim(connection: Connection): Promise<void> {
    const { turnstile, statements } = this;
    if (
      turnstile.isShared ||
      statements.hasQueries ||
      this.trimming ||
      this.writers.size > 1 ||
      Date.now() < this.nextLook
    )
      return;
    this.nextLook = Date.now() + LOOK_MS;
    this.trimming = connection;
    const leave = await statements.enterCommit();
    try {
      const [[cached, used, limit]] = await connection.rows<[number, number, string]>(USAGE);
      if (cached < MOST_CACHED_BYTES) return;
      // The limit is shown cut to one decimal place, and would otherwise fall each time.
      const restore = `SET memory_limit = '${limit.replace(/(?<=\.\d) /, '01 ')}'`;
      // The first shows that the last will work.
      await connection.run(`${restore}; SET memory_limit = '${used - cached + KEPT_BYTES}B'; ${restore}`);
    } catch {
      // DuckDB keeps its limit where it cannot evict that much.
    } finally {
      this.trimming = undefined;
      leave();
    }
  }
}
