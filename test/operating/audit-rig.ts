import { mkdirSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { hold } from '../../src/server/hold.ts';
import { Folder } from '../support/folder.ts';

/** An engine on a scratch folder that gives every result of a statement, also of one that fails. */
export class Rig extends Folder {
  #outputs = [];
  #attachment;

  static async open() {
    const rig = new Rig();
    for (const name of ['data', 'in']) mkdirSync(rig.path(name));
    rig.#attachment = await hold(rig.path('data'), (output) => void rig.#outputs.push(output), 'shell');
    onTestFinished(async () => {
      await rig.#attachment.interrupt();
      await rig.#attachment.close();
    });
    return rig;
  }

  /** Cells have the scratch folder cut from them, unless they are statements. */
  async attempt(text) {
    this.#outputs = [];
    const succeeded = await this.#attachment.client.execute({ text, directory: this.root });
    const short = (cell) =>
      typeof cell === 'string' && !/^(ALTER|SELECT) /.test(cell) ? cell.replaceAll(`${this.path('in')}/`, '') : cell;
    const results = [];
    for (const output of this.#outputs) {
      if (output.kind === 'columns') results.push([]);
      if (output.kind === 'rows') results.at(-1).push(...output.rows.map((row) => row.map(short)));
    }
    const error = succeeded ? undefined : short(this.#outputs.findLast(({ kind }) => kind === 'log').message);
    return { results, error };
  }

  async sql(text) {
    const { results, error } = await this.attempt(text);
    if (error) throw new Error(error);
    return results.at(-1);
  }

  async audit() {
    const { results, error } = await this.attempt('AUDIT PIPELINE p');
    return { accounts: results[0], checks: results[1], error };
  }

  /** Runs the statements that EXPLAIN offers, in order, with a START in the foreground. */
  async mend(pipeline = 'p') {
    for (const [, , , statement] of await this.sql(`EXPLAIN PIPELINE ${pipeline}`))
      if (statement) await this.sql(statement.startsWith('START') ? `${statement} FOREGROUND` : statement);
  }
}
