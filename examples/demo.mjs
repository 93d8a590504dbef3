// Drops files into a landing folder while `penstock run` loads them, and queries the table meanwhile.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const PENSTOCK = fileURLToPath(new URL('../dist/penstock.cjs', import.meta.url));
const STATIONS = 400;
const HEADER = 'station,date,element,value\n';

const cwd = mkdtempSync(join(tmpdir(), 'penstock-demo-'));
const sql = (text, ...options) =>
  execFileSync(process.execPath, [PENSTOCK, 'sql', '-e', text, ...options], { cwd, encoding: 'utf8' });
const show = (text) => console.log(`\n$ penstock sql -e "${text}"\n${sql(text).trimEnd()}`);
let written = 0;

/** Made-up daily highs and lows of a month, in tenths of a degree. */
function monthOfReadings(month) {
  const lines = [];
  for (let day = 1; day <= 28; day++) {
    const date = `2024${String(month).padStart(2, '0')}${String(day).padStart(2, '0')}`;
    for (let station = 0; station < STATIONS; station++) {
      const high = month * 40 + ((station * 37 + day * 101) % 120);
      lines.push(`ST${station},${date},TMAX,${high}\n`, `ST${station},${date},TMIN,${high - 90}\n`);
    }
  }
  return lines;
}

/** Waits until every record written so far is loaded, filtered or rejected. */
async function caughtUp() {
  for (let tries = 0; tries < 200; tries++, await sleep(50)) {
    const { records } = JSON.parse(
      sql('SELECT sum(records_processed) AS records FROM sys.pipeline_status', '--format', 'json'),
    );
    if (records === written) return;
  }
  throw new Error('The pipeline did not catch up.');
}

cpSync(fileURLToPath(new URL('weather/weather.sql', import.meta.url)), join(cwd, 'weather.sql'));
mkdirSync(join(cwd, 'landing/2024'), { recursive: true });
console.log(`$ penstock run weather.sql    # in ${cwd}`);
const loader = spawn(process.execPath, [PENSTOCK, 'run', 'weather.sql'], { cwd, stdio: ['ignore', 'inherit', 'pipe'] });
const exited = once(loader, 'close');
loader.stderr.pipe(process.stderr);

try {
  for (const month of [1, 2, 3]) {
    const lines = monthOfReadings(month);
    writeFileSync(join(cwd, `landing/2024/0${month}.csv`), HEADER + lines.join(''));
    written += lines.length;
    await caughtUp();
    console.log(`dropped landing/2024/0${month}.csv: ${written} records so far, all accounted for`);
  }
  appendFileSync(join(cwd, 'landing/2024/03.csv'), 'ST0,20240329,TMAX,251\nST1,20240329,TMAX,warm\n');
  written += 2;
  await caughtUp();
  console.log('appended one good line and one bad one to landing/2024/03.csv');

  show(
    'SELECT month(day) AS month, count(*) AS readings, max(value) / 10 AS highest FROM readings GROUP BY 1 ORDER BY 1',
  );
  show('SELECT record_number, column_name, error_message, raw FROM sys.pipeline_errors');
  console.log();
} finally {
  loader.kill('SIGTERM');
  await exited;
  rmSync(cwd, { recursive: true });
}
