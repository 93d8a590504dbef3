import { DELETES, storedName, type UniqueKey } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { upserting, writeChanges } from './changes.ts';
import { FAULT } from './fold.ts';
import { DEPTH, GRAVE } from './sequence.ts';
import { listOf } from './statements.ts';
import { ADDRESS, EXISTS, KEY, ORDER, type Site } from './store.ts';

const GRAVE_ADDRESS = '"#grave address"';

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

  /** Adds `GRAVE` to a query such as `MergeTable.withStored` takes. */
  async withGraves(rows: string): Promise<string> {
    const { site, key, version } = this;
    return `SELECT * EXCLUDE (${EXISTS}) RENAME (${storedName(version)} AS ${GRAVE}, ${ADDRESS} AS ${GRAVE_ADDRESS})
      FROM (${await site.table.withStored(rows, key, [version])})`;
  }

  /** Keeps each key's last delete among some changes. */
  async dig(changes: string): Promise<void> {
    const { site, key, version } = this;
    const columns = [...key.columns, version];
    const last = await site.scratch.keep(
      `SELECT ${ROW_NUMBER}, ${KEY}, ${ORDER}, ${GRAVE_ADDRESS} AS ${ADDRESS}, ${listOf(columns)}, ${upserting(`${GRAVE} IS NOT NULL`)},
        1 AS ${DEPTH}, NULL AS ${FAULT} FROM (${changes}) WHERE ${DELETES}
       QUALIFY row_number() OVER (PARTITION BY ${KEY} ORDER BY ${quoteName(version)} DESC) = 1`,
    );
    if (site.scratch.countOf(last) === 0) return;
    await writeChanges(site, { query: `FROM ${last}`, key, columns, updated: [version], isOneForOne: false });
  }
}
