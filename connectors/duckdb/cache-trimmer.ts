import { quoteText } from '../../src/core/sql-text.ts';
import type { Connection } from './connection.ts';
import { type Side, turnstile } from './turnstile.ts';

const LOOK_MS = 500;
/** The cache is kept for this long after it was last of use. */
const WANTED_MS = 60_000;
const MOST_WRITTEN_BYTES = 16 * 1024 * 1024;
const KEPT_BYTES = 8 * 1024 * 1024;

const USAGE = `SELECT sum(memory_usage_bytes) FILTER (tag = 'BASE_TABLE')::BIGINT, sum(memory_usage_bytes)::BIGINT,
  (SELECT sum(used_blocks * block_size)::BIGINT FROM pragma_database_size()) FROM duckdb_memory()`;
const SETTINGS = `SELECT current_setting('memory_limit'), format_bytes($1::BIGINT), current_setting('temp_directory')`;

const DEAD_ENTRIES = 'SELECT sum(dead_nodes)::BIGINT FROM duckdb_eviction_queues()';
const MOST_DEAD_ENTRIES = 4096;
/** Beside more than this, dead entries hardly count, and the cache is costly to fill again. */
const SMALL_CACHE_BYTES = 128 * 1024 * 1024;

interface Usage {
  /** The bytes of stored blocks in the cache, of all that is in it, and of the databases. */
  readonly cached: number;
  readonly used: number;
  readonly stored: number;
}

/**
 * Only lowering `memory_limit` makes DuckDB evict from its cache, which would starve other work.
 * So it is done for an instant, in which no other statement runs.
 */
export class CacheTrimmer {
  /** The limit that the daemon has set, which DuckDB does not show exactly. */
  statedBytes = 0;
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

  /** DuckDB caches every block that it writes, so a long load would grow to the limit. For a writer between its commits. */
  async trim(connection: Connection): Promise<void> {
    if (Date.now() < this.nextLook || !this.isIdle) return;
    this.nextLook = Date.now() + LOOK_MS;
    await this.lower(connection, ({ cached, used, stored }) => {
      this.trimmedAt = Math.min(this.trimmedAt, stored);
      if (Math.min(cached, stored - this.trimmedAt) < MOST_WRITTEN_BYTES) return undefined;
      this.trimmedAt = stored;
      return used - cached + KEPT_BYTES;
    });
  }

  /**
   * Each buffer of a join or an aggregate leaves an entry in an eviction queue, and DuckDB keeps the last 32,768 in each
   * of eight. Strewn through the heap, they hold over 100 MB. A limit that cannot be met makes it empty the queues.
   */
  async sweep(connection: Connection): Promise<void> {
    const [[dead]] = await connection.rows<[number]>(DEAD_ENTRIES);
    if (dead > MOST_DEAD_ENTRIES && this.isIdle)
      await this.lower(connection, ({ used }) => (used < SMALL_CACHE_BYTES ? 0 : undefined));
  }

  private get isIdle(): boolean {
    return !this.queries.isBusy && !this.statements.isBusy && !this.trims.isBusy;
  }

  private async lower(connection: Connection, limitFor: (usage: Usage) => number | undefined): Promise<void> {
    this.trimming = connection;
    const leave = await this.trims.enter();
    try {
      const [[cached, used, stored]] = await connection.rows<[number, number, number]>(USAGE);
      const limit = limitFor({ cached, used, stored });
      if (limit !== undefined) await this.evictTo(connection, limit);
    } catch {
      // A failure that matters shows again in the next statement.
    } finally {
      this.trimming = undefined;
      leave();
    }
  }

  private async evictTo(connection: Connection, limit: number): Promise<void> {
    const [[shown, stated, spillsTo]] = await connection.rows<[string, string, string]>(SETTINGS, [this.statedBytes]);
    // Any other limit is known only to one decimal place, and would fall each time if it were set as it is shown.
    const restore = `SET memory_limit = '${shown === stated ? `${this.statedBytes}B` : shown.replace(/(?<=\.\d) /, '01 ')}'`;
    // This shows that the last will work.
    await connection.run(restore);
    // With no temporary directory, rows that are only in memory stay there. A value that DuckDB refuses is still shown as the setting.
    const steps = [
      `SET temp_directory = ''`,
      `SET memory_limit = '${limit}B'`,
      restore,
      `SET temp_directory = ${quoteText(spillsTo)}`,
    ];
    for (const step of steps) await connection.run(step).catch(() => {});
  }
}
