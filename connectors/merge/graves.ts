import { DELETES, storedName, type UniqueKey } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { writeChanges } from './changes.ts';
import { FAULT } from './fold.ts';
import { storedRows } from './keys.ts';
import { DEPTH, GRAVE } from './sequence.ts';
import { listOf } from './statements.ts';
import { CLEARS, EFFECT, KEY, NET, ORDER, type Site } from './store.ts';

/** The version at which each key was last deleted. Without it, an older row would bring the key back. */
export class Graves {
  private readonly site: Site;
  private readonly key: UniqueKey;
  private readonly version: string;

  private constructor(site: Site, key: UniqueKey, version: string) {
    this.site = site;
    this.key = key;
    this.version = version;
  }

  static async open(site: Site, key: UniqueKey, version: string): Promise<Graves> {
    return new Graves({ ...site, table: await site.table.graves(key, version) }, key, version);
  }

  /** A query for `KEY` and `GRAVE`. */
  async find(keys: string): Promise<string> {
    const { site, key, version } = this;
    return `SELECT ${KEY}, ${storedName(version)} AS ${GRAVE} FROM (${await storedRows(site, keys, key, [version])})`;
  }

  /** Keeps each key's last delete among some changes. */
  async dig(changes: string): Promise<void> {
    const { site, key, version } = this;
    const columns = [...key.columns, version];
    const effect = `CASE WHEN ${GRAVE} IS NULL THEN 'insert' ELSE 'update' END`;
    const last = await site.scratch.keep(
      `SELECT ${ROW_NUMBER}, ${KEY}, ${ORDER}, ${listOf(columns)}, ${effect} AS ${EFFECT}, ${effect} AS ${NET}, false AS ${CLEARS},
        1 AS ${DEPTH}, NULL AS ${FAULT} FROM ${changes} WHERE ${DELETES}
       QUALIFY row_number() OVER (PARTITION BY ${KEY} ORDER BY ${quoteName(version)} DESC) = 1`,
    );
    await writeChanges(site, { query: `FROM ${last}`, key, columns, updated: [version], isOneForOne: false });
  }
}
