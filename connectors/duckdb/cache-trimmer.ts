import type { Connection } from './connection.ts';
import type { Turnstile } from './turnstile.ts';

const LOOK_MS = 500;
const MOST_CACHED_BYTES = 32 * 1024 * 1024;
const KEPT_BYTES = 8 * 1024 * 1024;

const USAGE = `SELECT sum(memory_usage_bytes) FILTER (tag = 'BASE_TABLE')::BIGINT, sum(memory_usage_bytes)::BIGINT,
  current_setting('memory_limit') FROM duckdb_memory()`;

/**
 * DuckDB keeps every block that it writes in its cache, so a long load would grow to `memory_limit`. Only lowering that
 * limit evicts them, which would starve other work. So it is done for an instant, and only by a load that is alone.
 */
export class CacheTrimmer {
  /** The pipelines that have the warehouse as a target now. */
  readonly writers = new Set<object>();
  private readonly turnstile: Turnstile;
  private nextLook = Date.now() + LOOK_MS;

  constructor(turnstile: Turnstile) {
    this.turnstile = turnstile;
  }

  /** For a writer between its commits. */
  async trim(connection: Connection): Promise<void> {
    const { turnstile } = this;
    if (turnstile.isShared || turnstile.hasQueries || this.writers.size > 1 || Date.now() < this.nextLook) return;
    this.nextLook = Date.now() + LOOK_MS;
    const leave = await turnstile.enterCommit();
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
      leave();
    }
  }
}
