import { CacheTrimmer } from './cache-trimmer.ts';
import { LogKeeper } from './log-keeper.ts';
import { type Side, turnstile } from './turnstile.ts';

/** Who waits for whom among a warehouse's connections. */
export class Traffic {
  /** Queries may run for as long as their clients like, so nothing should wait for them. */
  isShared = false;
  readonly queries: Side;
  /**
   * The commits of inserts that use all threads. DuckDB attaches such an insert's row groups before it marks
   * them as new, so a query that starts at that instant would see some of them.
   */
  readonly parallelCommits: Side;
  readonly logKeeper = new LogKeeper();
  readonly cacheTrimmer: CacheTrimmer;

  constructor() {
    [this.queries, this.parallelCommits] = turnstile();
    this.cacheTrimmer = new CacheTrimmer(this.queries);
  }
}
