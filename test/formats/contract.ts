import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { COLUMNS, problemsOf, readWarehouse, record, violations } from '../support/checker.ts';
import { killedAt } from '../support/crash.ts';
import { Workspace } from '../support/workspace.ts';
import { FILE_FORMATS } from './formats.ts';

/** Several groups, with a bad record in the middle of each. */
const LONG = 5000;
const SHORT = 300;

/**
 * What every format of files must do. `open(workspace)` makes an empty place, and gives `source`, the text
 * after SOURCE; `put(name, bytes)`, which writes a file that is complete; and, where files can be seen
 * while they are written, `append(name, bytes)` and `touch(name)`.
 */
export function formatContract(names, open) {
  for (const name of names) {
    const format = FILE_FORMATS[name];
    describe.skipIf(format.reason)(format.reason ?? name, () => casesOf(format, open));
  }
}

function casesOf({ extract, select, extension, encode, isSealed }, open) {
  const files = new Map();
  const fileOf = async (stream, length) => {
    const key = `${stream} ${length}`;
    if (!files.has(key)) files.set(key, await encode(Array.from({ length }, (_, n) => record(stream, n))));
    return files.get(key);
  };
  const nameOf = (stream) => `${stream}.${extension}`;

  async function rigOf(mode) {
    const workspace = await Workspace.open();
    const place = await open(workspace);
    const create = `CREATE TABLE t (${COLUMNS});
      CREATE ${mode} PIPELINE p SOURCE ${place.source} EXTRACT FORMAT ${extract} INTO t SELECT ${select};`;
    const listed = () => workspace.sql('FROM sys.pipeline_files ORDER BY filename');
    const statuses = async () => (await listed()).map(({ status }) => status.replace('_WITH_ERRORS', ''));
    return { workspace, place, create, listed, statuses };
  }

  test('straight through; then touched, uploaded again, with its checkpoints lost, and rewritten', async () => {
    const { workspace, place, create, listed, statuses } = await rigOf('');
    const loadsNoMore = async (expected) => {
      expect(await workspace.run(`${create} START PIPELINE p ERROR LIMIT -1`)).toBe(true);
      expect(await problemsOf(workspace, [LONG, SHORT])).toEqual([]);
      expect(await statuses()).toEqual(expected);
    };
    await place.put(nameOf(0), await fileOf(0, LONG));
    await place.put(nameOf(1), await fileOf(1, SHORT));
    await place.put(nameOf(2), '');
    await loadsNoMore(['LOADED', 'LOADED', 'LOADED']);
    for (const { file_size, bytes_loaded } of await listed()) expect(bytes_loaded).toBe(file_size);

    place.touch?.(nameOf(0));
    await place.put(nameOf(1), await fileOf(1, SHORT));
    await loadsNoMore(['LOADED', 'LOADED', 'LOADED']);
    await workspace.reopen(() => rmSync(workspace.path('data/state'), { recursive: true }));
    await loadsNoMore(['LOADED', 'LOADED', 'LOADED']);
    await place.put(nameOf(1), await fileOf(2, SHORT + 1));
    await loadsNoMore(['LOADED', 'CHANGED', 'LOADED']);
  });

  test('killed inside a file, stopped by the error limit inside a group, and resumed', async () => {
    const { workspace, place, create, listed } = await rigOf('');
    await place.put(nameOf(0), await fileOf(0, LONG));
    workspace.write('load.sql', `${create} START PIPELINE p ERROR LIMIT 1`);
    await workspace.reopen(async () => {
      await killedAt('committed', 1, ['run', 'load.sql', '--data', 'data'], workspace.root);
      const held = await readWarehouse(workspace.path('data/warehouse.duckdb'));
      expect(violations([LONG], held, true)).toEqual([]);
      expect(held.rows.length).toBeGreaterThan(0);
      expect(held.rows.length).toBeLessThan(LONG / 2);
    });

    expect(await workspace.run('START PIPELINE p ERROR LIMIT 2')).toBe(false);
    expect(await problemsOf(workspace, [LONG], true)).toEqual([]);
    const [{ file_size, bytes_loaded }] = await listed();
    expect(bytes_loaded).toBeGreaterThan(0);
    expect(bytes_loaded).toBeLessThan(file_size);

    place.touch?.(nameOf(0));
    expect(await workspace.run('START PIPELINE p ERROR LIMIT -1')).toBe(true);
    expect(await problemsOf(workspace, [LONG])).toEqual([]);
  });

  test('incomplete and corrupt files beside a good one, and then mended', async () => {
    const { workspace, place, create, statuses } = await rigOf('CONTINUOUS');
    const lengths = [LONG, LONG, SHORT, SHORT];
    const whole = await Promise.all(lengths.map((length, stream) => fileOf(stream, length)));
    // Past a group's end, and inside a record.
    const cut = (bytes) => bytes.subarray(0, Math.floor(bytes.length * 0.81) | 1);
    const corrupt = (bytes) => Buffer.concat([bytes.subarray(0, -40), bytes.subarray(-40).map((byte) => ~byte)]);
    await (place.append ? place.append(nameOf(0), cut(whole[0])) : place.put(nameOf(0), whole[0]));
    await place.put(nameOf(1), isSealed ? cut(whole[1]) : whole[1]);
    await place.put(nameOf(2), isSealed ? corrupt(whole[2]) : whole[2]);
    await place.put(nameOf(3), whole[3]);
    await workspace.sql(`${create} START PIPELINE p`);
    const broken = isSealed ? 'FAILED' : 'LOADED';
    await expect.poll(statuses).toEqual([place.append ? 'WAITING' : 'LOADED', broken, broken, 'LOADED']);
    expect(await problemsOf(workspace, lengths, true)).toEqual([]);

    place.append?.(nameOf(0), whole[0].subarray(cut(whole[0]).length));
    if (isSealed) for (const stream of [1, 2]) await place.put(nameOf(stream), whole[stream]);
    await expect.poll(statuses).toEqual(['LOADED', 'LOADED', 'LOADED', 'LOADED']);
    expect(await problemsOf(workspace, lengths)).toEqual([]);
  });
}
