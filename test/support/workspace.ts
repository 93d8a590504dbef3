import { mkdirSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { hold } from '../../src/server/hold.ts';
import { Folder } from './folder.ts';

/** A real engine in the test's own process, on a scratch folder. */
export class Workspace extends Folder {
  logs = [];
  attachment;
  #results = [];
  #names;

  static async open() {
    const workspace = new Workspace();
    mkdirSync(workspace.path('data'));
    mkdirSync(workspace.path('in'));
    await workspace.reopen();
    onTestFinished(() => workspace.close());
    return workspace;
  }

  /** Ends the engine, lets `between` work on its files, and starts another. */
  async reopen(between = () => {}) {
    await this.close();
    await between();
    this.attachment = await hold(this.path('data'), (output) => this.#take(output), 'shell');
  }

  async close() {
    const { attachment } = this;
    this.attachment = undefined;
    await attachment?.interrupt();
    await attachment?.close();
  }

  /** Runs statements as `penstock run` does, and gives the last result's rows as objects. A failure is thrown. */
  async sql(text, manner = {}) {
    this.#results = [];
    const script = { text, directory: this.root, repeatable: true, sequential: true, ...manner };
    if (!(await this.attachment.client.execute(script))) throw new Error(this.logs.at(-1));
    return this.#results.at(-1);
  }

  /** The first column of a query's rows. */
  async column(query) {
    return (await this.sql(query)).map((row) => Object.values(row)[0]);
  }

  /** Runs statements and waits for their pipelines. Says whether none failed. */
  async run(text, manner) {
    await this.sql(text, manner);
    return this.attachment.client.wait();
  }

  /** Loads one old file into table `t`, keeping its bad records. */
  async load({ columns, format, select, content, name = 'a.txt' }) {
    if (content !== undefined) this.writeOld(`in/${name}`, content);
    const succeeded = await this.run(`
      DROP PIPELINE IF EXISTS p; DROP TABLE IF EXISTS t; CREATE TABLE t (${columns});
      CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT ${format} INTO t SELECT ${select};
      START PIPELINE p ERROR LIMIT -1`);
    if (!succeeded) throw new Error(this.logs.at(-1));
    return { rows: (await this.sql('FROM t')).map(Object.values), errors: await this.errors() };
  }

  errors() {
    return this.sql(
      'SELECT record_number AS line, column_name AS column, error_message AS message, raw FROM sys.pipeline_errors',
    );
  }

  /** Each file's status, by its name below `in`. */
  async files() {
    const rows = await this.sql('SELECT filename, status FROM sys.pipeline_files');
    return Object.fromEntries(rows.map(({ filename, status }) => [filename.slice(this.path('in').length + 1), status]));
  }

  async status(pipeline = 'p') {
    return (await this.sql('SHOW PIPELINE_STATUS')).find(({ pipeline_name }) => pipeline_name === pipeline);
  }

  #take(output) {
    if (output.kind === 'log') this.logs.push(output.message);
    if (output.kind === 'columns') {
      this.#names = output.names;
      this.#results.push([]);
    }
    for (const row of output.kind === 'rows' ? output.rows : []) {
      this.#results.at(-1).push(Object.fromEntries(row.map((cell, index) => [this.#names[index], cell])));
    }
  }
}

/** Loads one file in a workspace of its own. */
export async function load(job) {
  return (await Workspace.open()).load(job);
}
