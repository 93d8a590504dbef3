// Runs the benchmark. docs/performance.md has its options and its method.
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { messageOf } from '../src/core/errors.ts';
import { CASES } from './cases/index.ts';
import { lacking } from './suite/needs.ts';
import { caseNamed, positive, refuse, SETTINGS, settingsFrom } from './suite/options.ts';
import { writePage } from './suite/page.ts';
import { SavedResults } from './suite/results.ts';
import { Stage } from './suite/stage.ts';
import { footOf, HEADING, linesOf } from './suite/table.ts';
import { type Result, runCase } from './suite/trial.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...SETTINGS,
    runs: { type: 'string', default: '5' },
    seconds: { type: 'string', default: '7' },
    missing: { type: 'boolean' },
    script: { type: 'boolean' },
    write: { type: 'boolean' },
    page: { type: 'string', default: fileURLToPath(new URL('../docs/performance.md', import.meta.url)) },
  },
});
const settings = settingsFrom(values);
const cases = positionals.length > 0 ? positionals.map(caseNamed) : CASES;
const saved = new SavedResults(settings);

const foot = (results: readonly Result[]): string[] => [
  ...footOf(results, (name) => !caseNamed(name).hasKeyIndex),
  `Measured on ${[...new Set(results.map(({ machine }) => machine))].join('; and on ')}.`,
  ...(settings.scale === 1 ? [] : [`The inputs are ${settings.scale} times their full size.`]),
];

async function measure(): Promise<void> {
  const effort = { runs: positive('runs', values.runs), seconds: positive('seconds', values.seconds) };
  const results: Result[] = [];
  console.log(HEADING);
  for (const job of cases) {
    try {
      const known = values.missing ? saved.get(job.name) : undefined;
      const result = known?.ours ? known : await runCase(job, settings, effort);
      saved.save(result);
      results.push(result);
      console.log(linesOf(result).join('\n'));
    } catch (error) {
      saved.forget(job.name);
      console.error(`${job.name} failed: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
  if (results.length > 0) console.log(foot(results).join('\n'));
}

function write(): void {
  const absent = cases.map(({ name }) => name).filter((name) => !saved.get(name));
  if (absent.length > 0) refuse(`There is no result yet for ${absent.join(', ')}. --missing runs those.`);
  const results = cases.flatMap(({ name }) => saved.get(name) ?? []);
  writePage(values.page, results, [HEADING, ...results.flatMap(linesOf), ...foot(results)]);
}

async function printScripts(): Promise<void> {
  for (const { name, needs, setUp } of cases) {
    const script = lacking(needs) ? undefined : (await Stage.use(settings, setUp)).ours.script;
    console.log(script ?? refuse(`${name} has no script that runs by itself here.`));
  }
}

if (values.write) write();
else await (values.script ? printScripts() : measure());
