import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { delta } from '../../connectors/delta/definition.ts';
import { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { Folder } from '../support/folder.ts';
import { horizonAt, RECORD } from '../support/horizons.ts';
import { logFile, replay, rowsOf } from './replay.ts';

export const dataDirectory = mkdtempSync(join(tmpdir(), 'penstock-test-'));
const engine = await Warehouse.open(dataDirectory);
afterAll(() => engine.close().then(() => rmSync(dataDirectory, { recursive: true })));

export const field = (name, type, more) => ({ name, type, nullable: true, metadata: {}, ...more });
export const schemaOf = (...fields) => JSON.stringify({ type: 'struct', fields });

/** A destination on a scratch folder, used through its contract, with a table `t`. */
export class Lake extends Folder {
  table = this.path('t');

  static async open(body = '(n INT)', options = {}) {
    const lake = new Lake();
    lake.options = { url: '.', pace_seconds: 60, read_timeout_seconds: 30, ...options };
    lake.destination = await lake.connect();
    if (body) await lake.create(body);
    return lake;
  }

  /** With a table that another engine made. */
  static async foreign({
    protocol = { minReaderVersion: 1, minWriterVersion: 2 },
    fields = [field('n', 'integer')],
    ...rest
  }) {
    const lake = await Lake.open('');
    const metaData = {
      id: randomUUID(),
      format: { provider: 'parquet', options: {} },
      schemaString: schemaOf(...fields),
      partitionColumns: [],
      configuration: {},
      ...rest,
    };
    mkdirSync(join(lake.table, '_delta_log'), { recursive: true });
    lake.append({ protocol }, { metaData });
    return lake;
  }

  connect(options = {}) {
    return delta.create(
      { ...this.options, ...options },
      { connection: 'lake', directory: this.root, dataDirectory, engine },
    );
  }

  create(body, more) {
    return this.destination.createTable({ name: ['t'], body, orReplace: false, ifNotExists: false, ...more });
  }

  /** A hold as a new process would get it. */
  async hold(pipeline = 'p', options = {}) {
    const destination = await this.connect(options);
    const table = await destination.describeTable(['t']);
    const hold = await destination.acquire(pipeline, [['t']]);
    if (!hold.record) await hold.amend({ record: RECORD, horizons: new Map() });
    return new Loader(hold, table);
  }

  /** Writes the next entry, as another engine would. */
  append(...actions) {
    const versions = readdirSync(join(this.table, '_delta_log')).flatMap((name) => /^\d{20}/.exec(name) ?? []);
    const path = logFile(this.table, Math.max(-1, ...versions.map(Number)) + 1);
    writeFileSync(path, actions.map((action) => JSON.stringify(action)).join('\n'));
  }

  alter(changes) {
    this.append({ metaData: { ...replay(this.table).metaData, ...changes } });
  }

  numbers = async () => (await rowsOf(this.table)).map(({ n }) => n);

  /** The names of the table's files that match. */
  names(pattern) {
    return readdirSync(this.table, { recursive: true }).filter((name) => pattern.test(name));
  }
}

/** Commits to a hold, and keeps track of its horizons. */
class Loader {
  constructor(hold, table) {
    this.hold = hold;
    this.table = table;
    this.horizons = new Map(hold.horizons);
  }

  /** The query gives the table's columns in their order. */
  rowsOf(query, more) {
    const columns = this.table.columns.map(({ name }) => name);
    const names = columns.map((name) => `"${name.replaceAll('"', '""')}"`);
    return [
      {
        table: this.table,
        columns,
        query: `SELECT row_number() OVER () - 1 AS "#row", * FROM (${query}) AS given(${names})`,
        ...more,
      },
    ];
  }

  async commit({ rows = [], rejected = [], streams = ['s'] }) {
    const advances = streams.map((streamId) => {
      const from = this.horizons.get(streamId);
      return { streamId, from, to: horizonAt((from?.place.position ?? 0) + 1) };
    });
    await this.hold.commit({ rows, rejected, advances });
    for (const { streamId, to } of advances) this.horizons.set(streamId, to);
  }

  load(query) {
    return this.commit({ rows: this.rowsOf(query) });
  }

  async loadEach(first, last) {
    for (let n = first; n <= last; n++) await this.load(`SELECT ${n}`);
  }

  get position() {
    return this.horizons.get('s')?.place.position;
  }
}
