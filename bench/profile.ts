// Profiles our side of one benchmark case. docs/performance.md has its options.
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { lacking } from './suite/needs.ts';
import { caseNamed, positive, refuse, SETTINGS, settingsFrom } from './suite/options.ts';
import { programPath } from './suite/program.ts';
import { Stage } from './suite/stage.ts';
import { topFunctions } from './suite/top-functions.ts';

interface Tool {
  /** What takes the place of `node`, and writes into `folder`. */
  launcher(folder: string): string[];
  readonly extension: string;
}

// clinic brings about 700 packages, so it is no dependency. NO_INSIGHT stops it from sending usage data.
const clinic = (tool: string): Tool => ({
  launcher: (folder) => [
    ...['env', 'NO_INSIGHT=1', 'npx', '--yes', 'clinic@13'],
    ...[tool, '--open=false', '--dest', folder, '--', process.execPath],
  ],
  extension: '.html',
});

const TOOLS: Readonly<Record<string, Tool>> = {
  cpu: {
    launcher: (folder) => [
      ...[process.execPath, '--cpu-prof', `--cpu-prof-dir=${folder}`],
      ...['--require', programPath('profile-workers.cjs')],
    ],
    extension: '.cpuprofile',
  },
  flame: clinic('flame'),
  doctor: clinic('doctor'),
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...SETTINGS,
    tool: { type: 'string', multiple: true, default: Object.keys(TOOLS) },
    top: { type: 'string', default: '15' },
  },
});
if (positionals.length !== 1 || values.tool.some((name) => !Object.hasOwn(TOOLS, name)))
  refuse(`Usage: npm run profile -- CASE [--tool ${Object.keys(TOOLS).join('|')}] [--scale N] [--top N]`);
const job = caseNamed(positionals[0]);
const [settings, top] = [settingsFrom(values), positive('top', values.top)];
const lacks = lacking(job.needs);
if (lacks) refuse(`${job.name} needs ${lacks}.`);

await Stage.use(settings, async (stage) => {
  const { ours } = await job.setUp(stage);
  for (const name of values.tool) {
    const { launcher, extension } = TOOLS[name];
    const folder = join(settings.cache, 'profiles', job.name, name);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    stage.launcher = launcher(folder);
    const { cpuSeconds } = await ours.run();
    const files = readdirSync(folder).filter((file) => file.endsWith(extension));
    if (files.length === 0) throw new Error(`${name} wrote no ${extension} file in ${folder}`);
    console.log(`${name}: ${cpuSeconds.toFixed(2)} CPU s on all threads, DuckDB's own among them`);
    for (const path of files.map((file) => join(folder, file)))
      console.log([path, ...(name === 'cpu' ? topFunctions(path, top) : []), ''].join('\n'));
  }
});
