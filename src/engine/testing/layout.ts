import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { PenstockError } from '../../core/errors.ts';
import { parseObject } from '../../core/json.ts';
import { outwardName } from '../../core/pipeline-label.ts';
import type { PipelineName } from '../../core/target.ts';

const MANIFEST = 'penstock-test.json';

/** A test's folder. Each map gives a path by the name of a pipeline or table. */
export interface Layout {
  readonly scripts: readonly string[];
  readonly input: ReadonlyMap<string, string>;
  readonly expected: ReadonlyMap<string, string>;
  readonly rejected: ReadonlyMap<string, string>;
}

export const fileNameOf = (pipeline: PipelineName): string => outwardName(pipeline).toLowerCase();

/** The folders of the tests at or below a path. */
export async function findTests(path: string): Promise<string[]> {
  if (!existsSync(path)) throw new PenstockError(`There is no folder ${path}.`);
  if (basename(path) === MANIFEST) return [dirname(path)];
  const found = (await stat(path)).isDirectory() ? await testsIn(path) : [];
  if (found.length === 0) throw new PenstockError(`${path} has no tests. A test is a folder with a ${MANIFEST}.`);
  return found;
}

async function testsIn(folder: string): Promise<string[]> {
  if (existsSync(join(folder, MANIFEST))) return [folder];
  const inner = (await readdir(folder, { withFileTypes: true }))
    .filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name))
    .map(({ name }) => join(folder, name));
  return (await Promise.all(inner.sort().map(testsIn))).flat();
}

export async function layoutOf(folder: string): Promise<Layout> {
  const { scripts, ...others } = parseObject(await readFile(join(folder, MANIFEST), 'utf8')) ?? {};
  if (!Array.isArray(scripts) || scripts.some((each) => typeof each !== 'string') || Object.keys(others).length > 0)
    throw new PenstockError(`${MANIFEST} holds only a list of scripts, such as {"scripts": ["../orders.sql"]}.`);
  const [input, expected, rejected] = await Promise.all([
    pathsIn(join(folder, 'input'), ''),
    pathsIn(join(folder, 'expected'), '.csv'),
    pathsIn(join(folder, 'rejected'), '.csv'),
  ]);
  if (expected.size + rejected.size === 0)
    throw new PenstockError('It expects nothing. Add expected/TABLE.csv or rejected/PIPELINE.csv.');
  return {
    scripts: scripts.map((script) => (isAbsolute(script) ? script : join(folder, script))),
    input,
    expected,
    rejected,
  };
}

/** By name in lower case. A file that would go unread is refused, since the test would pass without it. */
async function pathsIn(folder: string, extension: string): Promise<Map<string, string>> {
  const names = existsSync(folder) ? (await readdir(folder)).filter((name) => !name.startsWith('.')).sort() : [];
  const stray = names.find((name) => !name.endsWith(extension));
  if (stray) throw new PenstockError(`${basename(folder)}/${stray} is not a ${extension} file.`);
  return new Map(names.map((name) => [basename(name, extension).toLowerCase(), resolve(folder, name)]));
}
