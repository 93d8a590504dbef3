import { chmod, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Level } from 'level';
import { codeOf, diskFull, Failure, messageOf, PenstockError } from '../core/errors.ts';
import { restrainHeap } from '../core/heap.ts';

const FORMAT_VERSION = 1;
const FORMAT_KEY = 'format';

export type Change = readonly [key: string, value: unknown];

/** The LevelDB store: JSON values under keys whose parts are joined by slashes. */
export class Store {
  private readonly level: Level<string, unknown>;
  private lastUse: Promise<unknown> = Promise.resolve();
  private hasFailed = false;

  private constructor(level: Level<string, unknown>) {
    this.level = level;
  }

  /** Its lock is what makes one process the holder of a data directory. Gives undefined if another has it. */
  static async open(dataDirectory: string): Promise<Store | undefined> {
    const path = join(dataDirectory, 'state');
    // Definitions may hold secrets, and LevelDB makes its files readable by all.
    await mkdir(path, { recursive: true }).catch((error: unknown) => {
      throw failureOf(error);
    });
    await chmod(path, 0o700);
    const level = new Level<string, unknown>(path, { valueEncoding: 'json' });
    try {
      await level.open();
    } catch (error) {
      const cause = (error as Error).cause ?? error;
      if (codeOf(cause) === 'LEVEL_LOCKED') return undefined;
      if (codeOf(cause) !== 'LEVEL_CORRUPTION') throw failureOf(cause);
      throw new PenstockError(
        `${path} is damaged (${messageOf(cause)}). Remove it and run the script again: the checkpoints are rebuilt from the warehouse.`,
      );
    }
    const store = new Store(level);
    const version = await level.get(FORMAT_KEY);
    if (version === undefined) await store.write([[FORMAT_KEY, FORMAT_VERSION]], false);
    else if (version !== FORMAT_VERSION) {
      await level.close();
      throw new PenstockError(
        `${path} has format version ${version}, and this Penstock reads version ${FORMAT_VERSION}. Upgrade Penstock.`,
      );
    }
    return store;
  }

  /** The values whose keys start with `prefix`, by the rest of their keys. */
  read<Value>(prefix: string): Promise<Map<string, Value>> {
    return this.use(async () => {
      const values = new Map<string, Value>();
      const start = Buffer.byteLength(prefix);
      // A slice of a string would keep all of it.
      const options = { ...rangeOf(prefix), highWaterMarkBytes: 1024 * 1024 };
      for await (const [key, value] of this.level.iterator<Buffer, Value>(options))
        restrainHeap(values.set(key.toString('utf8', start), value).size);
      return values;
    });
  }

  /** Applies all of the changes or none. An undefined value deletes. LevelDB syncs only when asked. */
  write(changes: readonly Change[], sync: boolean): Promise<void> {
    return this.use(() => {
      const batch = this.level.batch();
      for (const [key, value] of changes) value === undefined ? batch.del(key) : batch.put(key, value);
      return batch.write({ sync });
    });
  }

  clear(prefix: string): Promise<void> {
    return this.use(() => this.level.clear(rangeOf(prefix)));
  }

  async close(): Promise<void> {
    await this.lastUse;
    this.hasFailed = false;
    await this.level.close();
  }

  /**
   * After a failed write, LevelDB either refuses all others, or logs them where its next opening drops them.
   * So it is opened again first, and uses take turns, so that none slips in between.
   */
  private use<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.lastUse.then(async () => {
      try {
        if (this.hasFailed) await this.level.close().then(() => this.level.open());
        this.hasFailed = false;
        return await work();
      } catch (error) {
        this.hasFailed = this.hasFailed || this.level.status === 'open';
        throw failureOf((error as Error).cause ?? error);
      }
    });
    this.lastUse = result.catch(() => {});
    return result;
  }
}

function rangeOf(prefix: string): { gte: Buffer; lt: Buffer; keyEncoding: string } {
  return { gte: Buffer.from(prefix), lt: Buffer.from(`${prefix}\u{10ffff}`), keyEncoding: 'buffer' };
}

function failureOf(error: unknown): Failure {
  return diskFull(messageOf(error)) ?? new Failure('fatal', `The state store failed: ${messageOf(error)}`, error);
}
