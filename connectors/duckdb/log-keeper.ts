import { setTimeout as sleep } from 'node:timers/promises';
import { quoteName } from '../../src/core/sql-text.ts';
import type { Connection } from './connection.ts';
import { type Side, turnstile } from './turnstile.ts';

const LOOK_MS = 2000;
/** A short query that began before the last commit is waited for. */
const TRIES = 10;
const RETRY_MS = 25;
/** A user's transaction may stay open for long, and commits should not pause for it often. */
const BACK_OFF_MS = 15_000;

const OVERDUE = `SELECT database_name FROM pragma_database_size()
  WHERE parse_formatted_bytes(wal_size) > parse_formatted_bytes(current_setting('checkpoint_threshold'))`;

/**
 * DuckDB empties its log only at a commit that overlaps no other transaction. Busy pipelines may never make
 * one, and the log and the memory behind it then grow without end. So commits pause for a log that is overdue.
 */
export class LogKeeper {
  private readonly commits: Side;
  private readonly checkpoints: Side;
  private nextLook = Date.now() + LOOK_MS;

  constructor() {
    [this.commits, this.checkpoints] = turnstile();
  }

  /** Runs a commit, whose connection it may use first. */
  async admit(connection: Connection, commit: () => Promise<void>): Promise<void> {
    if (Date.now() >= this.nextLook) await this.look(connection);
    await this.commits.during(commit);
  }

  /** A failure that matters shows again in the commit. */
  private async look(connection: Connection): Promise<void> {
    this.nextLook = Number.POSITIVE_INFINITY;
    let isEmptied = true;
    for (const [database] of await connection.rows<[string]>(OVERDUE).catch(() => []))
      isEmptied = (await this.checkpoints.during(() => checkpoint(connection, database))) && isEmptied;
    this.nextLook = Date.now() + (isEmptied ? LOOK_MS : BACK_OFF_MS);
  }
}

/** FORCE would stop every pipeline for as long as a user's transaction stayed open. */
async function checkpoint(connection: Connection, database: string): Promise<boolean> {
  for (let tries = 0; tries < TRIES; tries++) {
    try {
      await connection.run(`CHECKPOINT ${quoteName(database)}`);
      return true;
    } catch {
      await sleep(RETRY_MS);
    }
  }
  return false;
}
