import { copyFileSync, linkSync, renameSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const scriptOf = (options, format = 'csv') => `CREATE TABLE t (v VARCHAR);
  CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' ${options} EXTRACT FORMAT ${format} INTO t SELECT ${format === 'csv' ? '$1' : '$v'};
  START PIPELINE p`;

/**
 * Each case runs while the pipeline watches, with a restart around each change, and with the state
 * store deleted too. `change` makes a change, and `holds` waits for the table and the files' statuses.
 */
function inEveryManner(title, options, body, format) {
  test.each(['live', 'across restarts', 'with checkpoints lost'])(`${title}, %s`, async (manner) => {
    const workspace = await Workspace.open();
    const script = scriptOf(options, format);
    await workspace.sql(script);
    const change = async (work) => {
      if (manner === 'live') return work();
      await workspace.reopen(() => {
        if (manner === 'with checkpoints lost') rmSync(workspace.path('data/state'), { recursive: true });
        work();
      });
      await workspace.sql(script);
    };
    const holds = async (values, files = {}) => {
      await expect.poll(() => workspace.files()).toMatchObject(files);
      await expect.poll(() => workspace.column('FROM t')).toEqual(values);
    };
    const move = (from, to) => renameSync(workspace.path('in', from), workspace.path('in', to));
    await body({ workspace, change, holds, move });
    // Whatever else might load would have done so before a file that arrives last.
    const before = await workspace.column('FROM t');
    await change(() => workspace.write('in/zz.log', format === 'json' ? '{"v":"last"}\n' : 'last\n'));
    await holds([...before, 'last']);
  });
}

describe('what is new', () => {
  inEveryManner('F1: files load whatever their names and times', '', async ({ workspace, change, holds }) => {
    await change(() => workspace.write('in/b/1.csv', 'b1\n'));
    await holds(['b1']);
    await change(() => workspace.writeOld('in/a/deep/2.csv', 'a2\n'));
    await holds(['b1', 'a2']);
    await change(() => workspace.writeOld('in/a/deep/1.csv', 'a2\n'));
    await holds(['b1', 'a2', 'a2']);
  });

  inEveryManner('F8: temporary names load only once renamed', '', async ({ workspace, change, holds, move }) => {
    await change(() => {
      for (const name of ['a.csv.part', 'b.tmp', '.c.csv', '_SUCCESS', '_temporary/d.csv', 'seen.csv'])
        workspace.write(`in/${name}`, `${name}\n`);
    });
    await holds(['seen.csv']);
    await change(() => move('a.csv.part', 'a.csv'));
    await holds(['seen.csv', 'a.csv.part']);
  });

  inEveryManner(
    'a touch, a rename and an identical upload change nothing',
    '',
    async ({ workspace, change, holds, move }) => {
      await change(() => workspace.write('in/a.csv', 'a\n'));
      await holds(['a']);
      await change(() => utimesSync(workspace.path('in/a.csv'), 1000, 1000));
      await change(() => {
        workspace.write('in/a.tmp', 'a\n');
        move('a.tmp', 'a.csv');
      });
      await change(() => workspace.append('in/a.csv', 'b\n'));
      await holds(['a', 'b']);
      await change(() => move('a.csv', 'b.csv'));
      await holds(['a', 'b'], { 'b.csv': 'LOADED' });
    },
  );

  inEveryManner('a new file that gets the inode of a deleted one is new', '', async ({ workspace, change, holds }) => {
    await change(() => workspace.write('in/a.csv', 'same\n'));
    await holds(['same']);
    await change(() => {
      rmSync(workspace.path('in/a.csv'));
      workspace.write('in/b.csv', 'same\n');
    });
    await holds(['same', 'same']);
  });
});

describe('rewrites', () => {
  inEveryManner('F2: a replaced file is held until it is restored', '', async ({ workspace, change, holds }) => {
    await change(() => workspace.write('in/a.csv', 'a\nb\n'));
    await holds(['a', 'b']);
    await change(() => workspace.write('in/a.csv', 'x\ny\nz\n'));
    await holds(['a', 'b'], { 'a.csv': 'CHANGED' });
    expect(workspace.logs.join('\n')).toMatch(/a.csv: the file was rewritten/);
    await change(() => workspace.write('in/a.csv', 'a\nb\nc\n'));
    await holds(['a', 'b', 'c'], { 'a.csv': 'LOADED' });
  });

  inEveryManner(
    'F2: under ON FILE CHANGE APPEND it loads as a new file',
    'ON FILE CHANGE APPEND',
    async ({ workspace, change, holds }) => {
      await change(() => workspace.write('in/a.csv', 'a\nb\n'));
      await holds(['a', 'b']);
      await change(() => workspace.write('in/a.csv', 'x\ny\n'));
      await holds(['a', 'b', 'x', 'y']);
      await change(() => workspace.append('in/a.csv', 'z\n'));
      await holds(['a', 'b', 'x', 'y', 'z']);
    },
  );

  test('one changed byte in the middle of a large file is noticed', async () => {
    const workspace = await Workspace.open();
    const half = 'some value\n'.repeat(100_000);
    workspace.writeOld('in/a.csv', `${half}a\n${half}`);
    await workspace.run(scriptOf(''), { untilIdle: true });
    workspace.writeOld('in/a.csv', `${half}b\n${half}more\n`);
    await workspace.run(scriptOf(''), { untilIdle: true });
    expect(await workspace.files()).toEqual({ 'a.csv': 'CHANGED' });
  });
});

describe('growing files', () => {
  for (const [format, first, start, rest] of [
    ['csv', 'one\n', 'tw', 'o\n'],
    ['json', '{"v":"one"}\n', '{"v":"tw', 'o"}\n'],
  ]) {
    inEveryManner(
      `F3: a ${format} record that is finished later loads whole`,
      '',
      async ({ workspace, change, holds }) => {
        await change(() => workspace.write('in/a', first + start));
        await holds(['one'], { a: 'WAITING' });
        await change(() => workspace.append('in/a', rest));
        await holds(['one', 'two'], { a: 'LOADED' });
      },
      format,
    );

    inEveryManner(
      `F3: a ${format} file is held when a record goes on after the settle time`,
      'SETTLE_SECONDS 0.1',
      async ({ workspace, change, holds }) => {
        const values = format === 'csv' ? ['one', 'tw'] : ['one'];
        await change(() => workspace.write('in/a', first + start));
        await holds(values, { a: expect.stringMatching(/^LOADED/) });
        await change(() => workspace.append('in/a', rest + first));
        await holds(values, { a: 'CHANGED' });
        expect(await workspace.column('SELECT status_message FROM sys.pipeline_files')).toEqual([
          expect.stringMatching(/^line 2: this record/),
        ]);
      },
      format,
    );
  }

  inEveryManner(
    'a writer that ends each line only when it starts the next is tailed',
    'SETTLE_SECONDS 0.1',
    async ({ workspace, change, holds }) => {
      await change(() => workspace.write('in/a', 'one'));
      await holds(['one']);
      await change(() => workspace.append('in/a', '\ntwo'));
      await holds(['one', 'two']);
    },
  );

  for (const filter of ["FILTER '*.log'", "FILTER '*.log*'"]) {
    inEveryManner(
      `F9: rotation loses and repeats no line, with ${filter}`,
      filter,
      async ({ workspace, change, holds, move }) => {
        await change(() => workspace.write('in/app.log', 'a1\n'));
        await holds(['a1']);
        await change(() => {
          workspace.append('in/app.log', 'a2\n');
          move('app.log', 'app.log.1');
          workspace.write('in/app.log', 'b1\n');
        });
        await holds(['a1', 'a2', 'b1']);
        await change(() => workspace.append('in/app.log.1', 'a3\n'));
        await holds(['a1', 'a2', 'b1', 'a3']);
        await change(() => {
          workspace.append('in/app.log', 'b2\n');
          move('app.log', 'app.log.1');
          workspace.write('in/app.log', 'c1\n');
        });
        await holds(['a1', 'a2', 'b1', 'a3', 'b2', 'c1'], { 'app.log': 'LOADED' });
      },
    );
  }

  test('a file that vanishes with bytes unread is reported', async () => {
    const workspace = await Workspace.open();
    workspace.write('in/a.csv', 'one\ntw');
    await workspace.sql(scriptOf(''));
    await expect.poll(() => workspace.files()).toEqual({ 'a.csv': 'WAITING' });
    rmSync(workspace.path('in/a.csv'));
    await expect.poll(() => workspace.files()).toEqual({ 'a.csv': 'VANISHED' });
    expect(workspace.logs.at(-1)).toMatch(/vanished with bytes unread, after 4 of 6/);
  });

  test('a run that ends waits for the last record of a fresh file', async () => {
    const workspace = await Workspace.open();
    workspace.write('in/a.csv', 'one\ntwo');
    await workspace.run(scriptOf(''), { untilIdle: true });
    expect(await workspace.column('FROM t')).toEqual(['one', 'two']);
  });
});

describe('choosing files', () => {
  const names = ['a.csv', 'b.json', 'a (1).csv', 'x/c.csv', 'x/y/d.csv', 'z/e.csv', 'f.tmp'];

  test.each([
    ['*.csv', ['a (1).csv', 'a.csv']],
    ['**/*.csv', ['a (1).csv', 'a.csv', 'x/c.csv', 'x/y/d.csv', 'z/e.csv']],
    ['x/**', ['x/c.csv', 'x/y/d.csv']],
    ['{x,z}/?.csv', ['x/c.csv', 'z/e.csv']],
    ['a (1).csv', ['a (1).csv']],
    ['*.tmp', ['f.tmp']],
  ])('FILTER %s', async (filter, expected) => {
    const workspace = await Workspace.open();
    for (const name of names) workspace.write(`in/${name}`, `${name}\n`);
    await workspace.run(scriptOf(`FILTER '${filter}'`), { untilIdle: true });
    expect(await workspace.column('FROM t')).toEqual(expected);
  });

  test('copies and links are files of their own, and a loop of links ends', async () => {
    const workspace = await Workspace.open();
    const original = workspace.write('in/a.csv', 'a\n');
    copyFileSync(original, workspace.path('in/b.csv'));
    linkSync(original, workspace.path('in/c.csv'));
    symlinkSync(workspace.path('in'), workspace.path('in/loop'));
    for (let run = 0; run < 2; run++) await workspace.run(scriptOf(''), { untilIdle: true });
    expect(await workspace.column('FROM t')).toEqual(['a', 'a', 'a']);
  });

  test('a missing folder fails a run that ends, and is waited for by one that does not', async () => {
    const workspace = await Workspace.open();
    rmSync(workspace.path('in'), { recursive: true });
    expect(await workspace.run(scriptOf(''), { untilIdle: true })).toBe(false);
    expect(workspace.logs.at(-1)).toMatch(/there is no folder .*in/);
    await workspace.sql(scriptOf(''));
    workspace.write('in/a.csv', 'a\n');
    await expect.poll(() => workspace.column('FROM t')).toEqual(['a']);
  });

  test('an unreadable file is reported, the others load, and it loads once it is mended', async () => {
    const workspace = await Workspace.open();
    workspace.write('in/a.csv', Buffer.from('\ufeffa\n', 'utf16le'));
    workspace.write('in/b.csv', 'b\n');
    await workspace.sql(scriptOf(''));
    await expect.poll(() => workspace.files()).toEqual({ 'a.csv': 'FAILED', 'b.csv': 'LOADED' });
    workspace.write('in/a.csv', 'a\n');
    await expect.poll(() => workspace.column('FROM t')).toEqual(['b', 'a']);
  });

  test('many small files share commits and keep their order', async () => {
    const workspace = await Workspace.open();
    const values = Array.from({ length: 3000 }, (_, index) => `file number ${String(index).padStart(4, '0')}`);
    for (const value of values) workspace.write(`in/${value}`, `${value}\n`);
    await workspace.run(scriptOf(''), { untilIdle: true });
    expect(await workspace.column('FROM t')).toEqual(values);
  });
});
