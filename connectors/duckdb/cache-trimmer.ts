import type { Connection } from './connection.ts';
import { type Side, turnstile } from './turnstile.ts';

const LOOK_MS = 500;
/** The cache is kept for this long after it was last of use. */
const WANTED_MS = 60_000;
const MOST_WRITTEN_BYTES = 32 * 1024 * 1024;
const KEPT_BYTES = 8 * 1024 * 1024;

const USAGE = `SELECT sum(memory_usage_bytes) FILTER (tag = 'BASE_TABLE')::BIGINT, sum(memory_usage_bytes)::BIGINT,
  (SELECT sum(used_blocks * block_size)::BIGINT FROM pragma_database_size()), current_setting('memory_limit') FROM duckdb_memory()`;

/**
 * DuckDB keeps every block that it writes in its cache, so a long load would grow to `memory_limit`. Only lowering that
 * limit evicts them, which would starve other work. So it is done for an instant, in which no other statement runs.
 */
export class CacheTrimmer {
  private readonly queries: Side;
  private readonly statements: Side;
  private readonly trims: Side;
  private trimming: Connection | undefined;
  private nextLook = Date.now() + LOOK_MS;
  /** The size of the databases at the last trim. A cache that only reads have filled, as a lookup's do, is left. */
  private trimmedAt = 0;

  /** A query whose rows are streamed is at work between statements too. */
  constructor(queries: Side) {
    this.queries = queries;
    [this.statements, this.trims] = turnstile();
  }

  /** Runs a statement under the whole limit. */
  admit<Result>(connection: Connection, statement: () => Promise<Result>): Promise<Result> {
    return connection === this.trimming ? statement() : this.statements.during(statement);
  }

  /** Stored rows are being read, and likely will be again. */
  spare(): void {
    this.nextLook = Date.now() + WANTED_MS;
  }

  /** For a writer between its commits. */
  async trim(connection: Connection): Promise<void> {
    if (Date.now() < this.nextLook || this.queries.isBusy || this.statements.isBusy || this.trimming) return;
    this.nextLook = Date.now() + LOOK_MS;
    this.trimming = connection;
    // DuckDB keeps its limit where it cannot evict that much.
    await this.trims.during(() => this.evict(connection)).catch(() => {});
    this.trimming = undefined;
  }

  private async evict(connection: Connection): Promise<void> {
    const [[cached, used, stored, limit]] = await connection.rows<[number, number, number, string]>(USAGE);
    this.trimmedAt = Math.min(this.trimmedAt, stored);
    if (Math.min(cached, stored - this.trimmedAt) < MOST_WRITTEN_BYTES) return;
    this.trimmedAt = stored;
    // The limit is shown cut to one decimal place, and would otherwise fall each time.
    const restore = `SET memory_limit = '${limit.replace(/(?<=\.\d) /, '01 ')}'`;
    // The first shows that the last will work.
    await connection.run(`${restore}; SET memory_limit = '${used - cached + KEPT_BYTES}B'; ${restore}`);
  }
}
