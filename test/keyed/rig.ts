import { describe, expect } from 'vitest';
import { withPostgres } from '../support/postgres.ts';
import { Workspace } from '../support/workspace.ts';

/** Declares the same tests for the warehouse and for PostgreSQL. `body` gets a function that opens a `Rig`. */
export function onBothTargets(body) {
  describe('the warehouse', () => body(async () => new Rig(await Workspace.open())));
  withPostgres('PostgreSQL', (pg) =>
    body(async () => {
      const { workspace, database } = await pg.open();
      return new Rig(workspace, database);
    }),
  );
}

/** A seeded choice among some values. */
export function picker(seed) {
  let state = seed;
  return (choices) => {
    state = (state * 48271) % 2147483647;
    return choices[state % choices.length];
  };
}

export class Rig {
  #loads = 0;

  constructor(workspace, database = undefined) {
    this.workspace = workspace;
    this.database = database;
    this.t = database ? 'pg.t' : 't';
  }

  /** Runs SQL on the target. */
  sql(text) {
    return (this.database ?? this.workspace).sql(text);
  }

  /** Rows as arrays, with whole numbers as numbers. */
  async rows(query = 'SELECT * FROM t ORDER BY 1, 2') {
    const plain = (cell) => (typeof cell === 'string' && /^-?\d{1,15}$/.test(cell) ? Number(cell) : cell);
    return (await this.sql(query)).map((row) => Object.values(row).map(plain));
  }

  /** Makes `t` and pipeline `p` anew. In `into`, a table is written `{t}`. */
  async create(columns, into, source = '') {
    this.folder = `in/${++this.#loads}`;
    this.files = 0;
    this.workspace.write(`${this.folder}/.keep`, '');
    await this.workspace.sql('DROP PIPELINE IF EXISTS p');
    if (columns) await this.sql(`DROP TABLE IF EXISTS t; CREATE TABLE t (${columns})`);
    this.definition = `PIPELINE p SOURCE FILESYSTEM PREFIX '${this.folder}' FILTER '*.json' ${source} EXTRACT FORMAT json ${into.replaceAll('{t}', this.t)}`;
    await this.workspace.sql(`CREATE ${this.definition}`);
  }

  /** Loads records in runs of `size`, or of a list of sizes, each in a commit of its own. Each has its index as field `i`, by which those rejected are given. */
  async feed(records, size = records.length) {
    for (let start = 0, end = 0, run = 0; start < records.length; start = end) {
      end = start + (size[run++] ?? size);
      const lines = records
        .slice(start, end)
        .map((record, index) => `${JSON.stringify({ ...record, i: start + index })}\n`);
      this.workspace.writeOld(`${this.folder}/${String(++this.files).padStart(5, '0')}.json`, lines.join(''));
      expect(await this.workspace.run('START PIPELINE p ERROR LIMIT -1'), this.workspace.logs.at(-1)).toBe(true);
    }
    const { records_loaded: loaded, records_filtered: filtered } = await this.workspace.status();
    const errors = await this.workspace.errors();
    const rejected = errors
      .map(({ raw }) => Number(/\bi\W+(?:x22\W+)?(\d+)/.exec(raw.replaceAll('\\x22', '"'))[1]))
      .sort((left, right) => left - right);
    return { loaded, filtered, rejected, errors };
  }

  async load(columns, into, records, size = undefined) {
    await this.create(columns, into);
    return { ...(await this.feed(records, size)), rows: await this.rows() };
  }
}
