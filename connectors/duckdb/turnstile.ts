export type Leave = () => void;

/**
 * Keeps queries and the commits of parallel inserts apart. DuckDB attaches such an insert's row groups before it marks
 * them as new, so a scan that starts at that instant sees some of them. Each side waits for those of the other that came first.
 */
export class Turnstile {
  /** Queries may run for as long as their clients like, so nothing should wait for them. */
  isShared = false;
  private readonly queries = new Set<Promise<void>>();
  private readonly commits = new Set<Promise<void>>();

  get hasQueries(): boolean {
    return this.queries.size > 0;
  }

  enterQuery(): Promise<Leave> {
    return enter(this.queries, this.commits);
  }

  enterCommit(): Promise<Leave> {
    return enter(this.commits, this.queries);
  }
}

async function enter(own: Set<Promise<void>>, others: ReadonlySet<Promise<void>>): Promise<Leave> {
  let end: Leave;
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  own.add(ended);
  await Promise.all(others);
  return () => {
    own.delete(ended);
    end();
  };
}
