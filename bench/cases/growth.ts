import { join } from 'node:path';
import { orderLines } from '../inputs/lines.ts';
import { copiesOf, TINY_FILE_COUNT, TINY_FILE_ROWS, writeTinyFiles } from '../inputs/write.ts';
import { type Case, FLAT, type Peer, type Side } from '../suite/case.ts';
import { digest, times } from '../suite/outputs.ts';
import type { Stage } from '../suite/stage.ts';
import { filesIn, type Load, ORDERS, pipelineOf, readOrders, scriptOf, tableOf, WEATHER } from './loads.ts';
import { TEN_ROWS } from './shapes.ts';
import { folderCase, intoWarehouse, oneShot, readingOf, startScript, warehouseOf } from './warehouse.ts';

const TEN = 10;
const [PIPELINES, PIPELINE_ROWS] = [100, 20_000];

/** Our own run on a tenth as much. Time may grow tenfold from that, and memory by `memoryGoal`. */
function tenth(of: string, side: Side, memoryGoal = TEN): Peer {
  return {
    ...side,
    name: `a tenth of the ${of}`,
    compare: (ours, theirs) => [
      { name: 'time', value: ours.seconds / theirs.seconds, unit: '×', under: TEN },
      { name: 'memory', value: ours.peakMegabytes / theirs.peakMegabytes, unit: '×', under: memoryGoal },
    ],
  };
}

function loading(stage: Stage, load: Load, folder: string): Side {
  return { ...intoWarehouse(stage, load, scriptOf(load, filesIn(folder))), expected: () => readingOf(load, folder) };
}

function tenTimesTheInput(name: string, base: Load): Case {
  const load = { ...base, isUnordered: true };
  return {
    name,
    async setUp(stage) {
      const [one, ten] = [await stage.input(load.input), await stage.input(copiesOf(load.input, TEN))];
      return {
        rows: stage.scaled(load.input.rows) * TEN,
        ours: { ...loading(stage, load, ten), expected: async () => times(TEN, await readingOf(load, one)) },
        peers: [tenth('input', loading(stage, load, one), FLAT)],
      };
    },
  };
}

const TINY_FILES: Load = {
  ...ORDERS,
  input: {
    name: 'tiny-files',
    rows: TINY_FILE_COUNT * TINY_FILE_ROWS,
    write: (folder, rows) => writeTinyFiles(folder, rows, orderLines()),
  },
  // DuckDB takes a buffer of this size for each file, and is several times slower with its default.
  query: (folder) => readOrders(join(folder, '*'), ', maximum_object_size = 65536'),
};

const tinyFilesCase = folderCase(TINY_FILES, {
  async peers(stage, folder) {
    const rows = stage.scaled(TINY_FILES.input.rows / TEN);
    const fewer = loading(stage, TINY_FILES, await stage.input(TINY_FILES.input, rows));
    const expected = async () => readingOf(ORDERS, await stage.input(ORDERS.input, rows));
    return [oneShot(stage, TINY_FILES, folder), tenth('files', { ...fewer, expected })];
  },
});

/** Pipelines that run at once, each from the same file into a table of its own. */
const pipelinesCase: Case = {
  name: '100-pipelines',
  async setUp(stage) {
    const rows = stage.scaled(PIPELINE_ROWS);
    const folder = await stage.input(ORDERS.input, rows);
    function side(count: number): Side & { readonly script: string } {
      const tables = Array.from({ length: count }, (_, index) => `t${index}`);
      const pipelines = tables.map((table) => pipelineOf(ORDERS, filesIn(folder), { name: `into_${table}`, table }));
      const script = [...tables.map((table) => tableOf(ORDERS, table)), ...pipelines].join('\n');
      const everyRow = tables.map((table) => `FROM public.${table}`).join(' UNION ALL ');
      return {
        script,
        run: () => startScript(stage, script).ended,
        output: () => digest(everyRow, { database: warehouseOf(stage) }),
        expected: async () => times(count, await readingOf(ORDERS, folder)),
      };
    }
    return { rows: rows * PIPELINES, ours: side(PIPELINES), peers: [tenth('pipelines', side(PIPELINES / TEN))] };
  },
};

const tenRowsCase: Case = {
  name: 'ten-rows',
  async setUp(stage) {
    const { rows } = TEN_ROWS.input;
    const bareNode: Peer = {
      name: "Node's own start",
      run: () => stage.node('nothing.cjs').ended,
      compare: (ours, theirs) => [{ name: 'beyond it', value: ours.seconds - theirs.seconds, unit: 's', under: 0.5 }],
    };
    return { rows, ours: loading(stage, TEN_ROWS, await stage.input(TEN_ROWS.input, rows)), peers: [bareNode] };
  },
};

/** The smallest load, and how time and memory grow with the input, the files and the pipelines. */
export const GROWTH_CASES: readonly Case[] = [
  tenRowsCase,
  tenTimesTheInput('ten-times-csv', WEATHER),
  tenTimesTheInput('ten-times-json', ORDERS),
  tinyFilesCase,
  pipelinesCase,
];
