import { mkdirSync, symlinkSync } from 'node:fs';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { codeIn } from '../package/blocks.mjs';
import { penstock, start } from '../support/command.ts';
import { Folder } from '../support/folder.ts';
import { pathOf, program } from './support.ts';

/** A project that has the examples, and Penstock among its packages. */
function project() {
  const folder = new Folder();
  mkdirSync(folder.path('node_modules'));
  symlinkSync(pathOf('examples'), folder.path('examples'));
  symlinkSync(pathOf(''), folder.path('node_modules/penstock'));
  symlinkSync(pathOf('node_modules/rxjs'), folder.path('node_modules/rxjs'));
  return folder;
}

function runScript(code) {
  const folder = project();
  return program([folder.write('page.mjs', transformSync(code, { loader: 'ts' }).code)], folder.root).ended;
}

test('the code in docs/library.md runs', async () => {
  const { stdout, ...end } = await runScript(codeIn('docs/library.md', 'ts'));
  expect(end).toEqual({ code: 0, signal: null, stderr: '' });
  expect(stdout).toMatch(/fahrenheit.*STOPPED.*rejected: \[.*\[ 1n, 2n, 3n \]/s);
});

test("the README's commands and code run", async () => {
  const { root: cwd } = project();
  const commands = Array.from(
    codeIn('README.md', 'sh').matchAll(/^penstock ((?:run|sql) .*?)(?: +#.*)?$/gm),
    ([, line]) =>
      Array.from(line.matchAll(/'([^']*)'|"([^"]*)"|\S+/g), ([word, single, double]) => single ?? double ?? word),
  );
  const [run, ...others] = commands;
  start(run, { cwd });
  await expect.poll(async () => (await penstock(others[0], { cwd })).code).toBe(0);
  for (const args of others.slice(1)) expect(await penstock(args, { cwd })).toMatchObject({ code: 0 });
  const code = codeIn('README.md', 'ts');
  expect(code).toContain('penstock');
  expect(await runScript(code)).toMatchObject({ code: 0, stderr: '' });
});

test('embedding leaves the process as it was, and lets it end', async () => {
  const { stdout, ...end } = await runScript(`
    import { cachedDataVersionTag } from 'node:v8';
    const state = () => JSON.stringify([cachedDataVersionTag(), process.eventNames(), process.env, process.cwd(), Object.keys(globalThis)]);
    const before = state();
    const { inline, json, open } = await import('penstock');
    const db = await open();
    await db.sql('CREATE TABLE t (n INT)');
    // Large enough that the command would change how V8 collects.
    const rows = inline('{"n":1}\\n'.repeat(300_000)).extract(json()).select({ n: '$n::INT' });
    const { loaded } = await (await db.pipeline('p', rows.into('t'))).run({ untilIdle: true });
    db.observe(rows).subscribe();
    await db.close();
    console.log(loaded, state() === before);`);
  expect({ stdout, ...end }).toEqual({ stdout: '300000 true\n', code: 0, signal: null, stderr: '' });
});
