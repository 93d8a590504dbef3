import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { FORMATS, textOf, violations } from './checker.ts';
import { penstock, query, start } from './command.ts';
import { CrashRig } from './crash.ts';
import { Folder } from './folder.ts';

const SOURCE = "FILESYSTEM PREFIX 'in'";

/** Runs the real command on files of the checker's records, into the table of a target's hooks. */
export class TargetRig extends CrashRig {
  lengths = [0, 0, 0];

  static async open(open) {
    const folder = new Folder();
    const rig = new TargetRig(folder, SOURCE, 'csv');
    rig.target = await open(folder);
    for (const stream of rig.lengths.keys()) folder.write(`in/${stream}.csv`, '');
    await rig.target.makeTable();
    rig.useScript();
    return rig;
  }

  definition(name = 'p', orReplace = '', source = SOURCE) {
    return `CREATE ${orReplace} CONTINUOUS PIPELINE ${name} SOURCE ${source} EXTRACT FORMAT csv INTO ${this.target.table} SELECT ${this.target.select ?? FORMATS.csv.select}`;
  }

  /** Writes the script that each run is given. */
  useScript({ name = 'p', port = this.target.port } = {}) {
    this.folder.write(
      'load.sql',
      `${this.target.connection?.(port) ?? ''}; ${this.definition(name)}; START PIPELINE ${name};`,
    );
  }

  feed(stream, count) {
    this.folder.append(`in/${stream}.csv`, textOf('csv', stream, this.lengths[stream], this.lengths[stream] + count));
    this.lengths[stream] += count;
  }

  problems = async () => violations(this.lengths, await this.target.read());

  async check(isPartial) {
    expect(violations(this.lengths, await this.target.read(), isPartial)).toEqual([]);
  }

  /** Starts the script, which goes on until it is ended. */
  start(args = [], options = {}) {
    return start(['run', 'load.sql', ...args], { cwd: this.folder.root, ...options });
  }

  /** Gives how the command ended. */
  attempt(text, args = []) {
    return penstock(['sql', '-e', text, ...args], { cwd: this.folder.root });
  }

  sql(text) {
    return query(this.folder.root, text);
  }

  /** Checks that the system tables show each bad record once, and the counts that the target has. */
  async checkShown() {
    const [{ raws, ...counts }] =
      await this.sql(`SELECT (SELECT list(raw ORDER BY source_name, record_number) FROM sys.pipeline_errors) AS raws,
      records_loaded::INT AS loaded, records_filtered::INT AS filtered, records_failed::INT AS rejected FROM sys.pipeline_status`);
    expect(violations(this.lengths, { ...(await this.target.read()), rejects: raws ?? [], counts })).toEqual([]);
  }

  loseDataDirectory() {
    rmSync(this.folder.path('.penstock'), { recursive: true });
  }
}
