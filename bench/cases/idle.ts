import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { orderLines } from '../inputs/lines.ts';
import { TINY_FILE_COUNT, TINY_FILE_ROWS, textOf, writeTinyFiles } from '../inputs/write.ts';
import type { Case, Measure, Output } from '../suite/case.ts';
import { now, type Program } from '../suite/program.ts';
import type { Stage } from '../suite/stage.ts';
import { median } from '../suite/trial.ts';
import { filesIn, ORDERS, scriptOf } from './loads.ts';
import { readingOf, startScript, warehouseOutput } from './warehouse.ts';

const SETTLE_MS = 5000;
const IDLE_MS = 20_000;
const NEW_FILES = 10;
const BETWEEN_FILES_MS = 300;

async function idlePercent(program: Program, milliseconds: number): Promise<number> {
  const [before, started] = [await program.usage(), now()];
  await sleep(milliseconds);
  const { cpuSeconds } = await program.usage();
  return ((cpuSeconds - before.cpuSeconds) * 1000 * 100) / (now() - started);
}

/** The milliseconds from moving a file in to the return of its commit. */
async function land(stage: Stage, program: Program, path: string, text: string): Promise<number> {
  const known = program.all('commit').length;
  writeFileSync(stage.path('new'), text);
  const landed = now();
  renameSync(stage.path('new'), path);
  return (await program.until('a new file to load', () => program.all('commit')[known])).at - landed;
}

async function watch(stage: Stage, files: number): Promise<Measure> {
  const landing = stage.emptyFolder('landing');
  const lineAt = orderLines();
  writeTinyFiles(landing, files * TINY_FILE_ROWS, lineAt);
  const program = startScript(stage, scriptOf(ORDERS, filesIn(landing), 'CONTINUOUS'), { isLive: true });
  const loaded = (): Set<string> =>
    new Set(program.all('commit').flatMap(({ positions }) => positions.flatMap(([id, end]) => (end > 0 ? id : []))));
  await program.until('the files to load', () => loaded().size === files, 1000);
  await sleep(stage.scaled(SETTLE_MS));
  const idle = await idlePercent(program, stage.scaled(IDLE_MS));
  const waits: number[] = [];
  for (let file = files; file < files + NEW_FILES; file++) {
    const text = textOf(lineAt, file * TINY_FILE_ROWS, (file + 1) * TINY_FILE_ROWS);
    waits.push(await land(stage, program, join(landing, '0000', `new-${file}.json`), text));
    await sleep(BETWEEN_FILES_MS);
  }
  return {
    ...(await program.stop()),
    figures: [
      { name: 'idle, of a core', value: idle, unit: '%', under: 1 },
      { name: 'a new file, median', value: median(waits), unit: 'ms' },
      { name: 'a new file, longest', value: Math.max(...waits), unit: 'ms', under: 200 },
    ],
  };
}

/** A continuous pipeline that has loaded 100,000 files. */
export const IDLE_CASE: Case = {
  name: 'idle',
  async setUp(stage) {
    const files = stage.scaled(TINY_FILE_COUNT);
    const rows = (files + NEW_FILES) * TINY_FILE_ROWS;
    const sameRows = await stage.input(ORDERS.input, rows);
    const output = (): Promise<Output> => warehouseOutput(stage, ORDERS);
    return {
      rows,
      ours: { run: () => watch(stage, files), output, expected: () => readingOf(ORDERS, sameRows) },
      peers: [],
    };
  },
};
