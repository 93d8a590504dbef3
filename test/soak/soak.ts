import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pipeline } from './pipeline.ts';
import { PERIODS } from './rules.ts';

const SAMPLES_PER_PERIOD = 30;
const POLL_MS = 3000;
const DRAIN_MS = 60_000;

const total = (items, key) => items.reduce((sum, item) => sum + item[key], 0);
const quantile = (values, share) => values.toSorted((left, right) => left - right)[Math.floor(values.length * share)];

/** Calls `work` with each turn's number at that turn's time, or as soon after it as the turn before allows. */
async function repeat(turns, everyMs, work, signal) {
  const started = performance.now();
  for (let turn = 0; turn < turns; turn++) {
    await sleep(Math.max(0, started + (turn + 1) * everyMs - performance.now()), undefined, { signal });
    await work(turn);
  }
}

/** What a dashboard and Prometheus would ask. */
function poll(daemon, { name }, turn) {
  const own = `/v1/pipelines/warehouse/${name}`;
  const paths = ['/metrics', '/v1/pipelines', `${own}/files`, `${own}/history`, `${own}/rejects`];
  const path = paths[turn % (paths.length + 1)];
  return path
    ? daemon.get(path)
    : daemon.sql(`SELECT count(*) FROM sys.pipeline_errors WHERE record_number <> ${turn}`);
}

async function periodOf(site, pipelines, samples, before) {
  const { daemon } = site;
  const last = samples.at(-1);
  const latencies = samples.flatMap((sample) => sample.latencies);
  const median = (key) =>
    quantile(
      samples.map((sample) => sample[key]),
      0.5,
    );
  const [[duckdb]] = await daemon.sql('SELECT sum(memory_usage_bytes)::DOUBLE FROM duckdb_memory()');
  return {
    records: total(pipelines, 'records'),
    files: total(pipelines, 'files'),
    commits: latencies.length,
    ...Object.fromEntries(['resident', 'handles', 'threads', 'resources', 'load'].map((key) => [key, median(key)])),
    heap: last.heap,
    duckdb,
    p50: quantile(latencies, 0.5) ?? Number.NaN,
    p99: quantile(latencies, 0.99) ?? Number.NaN,
    cpuPerCommit: (last.cpuMs - before.cpuMs) / latencies.length,
    ...(await site.sizes()),
  };
}

/** Waits until all that was written is committed, and lists what is wrong with the result. */
async function check(daemon, pipelines) {
  for (const deadline = Date.now() + DRAIN_MS; ; await sleep(100)) {
    const { pipelines: summaries } = await daemon.get('/v1/pipelines');
    const read = ['loaded', 'filtered', 'rejected'].reduce((sum, end) => sum + total(summaries, `records_${end}`), 0);
    if (read < total(pipelines, 'records') && Date.now() < deadline) continue;
    const problems = [];
    for (const pipeline of pipelines)
      problems.push(...(await pipeline.problems(summaries.find(({ name }) => name === pipeline.name))));
    return [...problems, ...(await daemon.stop())];
  }
}

/** Gives the figures of each period, and what is wrong with the tables. Pipelines take `sources` and `targets` in turn. */
export async function soak(site, { minutes, pipelines: count, writeSeconds, sources, targets, onPeriod }) {
  const { daemon } = site;
  const pipelines = [];
  for (let stream = 0; stream < count; stream++)
    pipelines.push(
      await Pipeline.start(site, stream, sources[stream % sources.length], targets[stream % targets.length]),
    );

  const periods = [];
  const samples = [];
  let before = await daemon.sample();
  const sample = async (turn) => {
    const isLast = (turn + 1) % SAMPLES_PER_PERIOD === 0;
    samples.push({ ...(await daemon.sample(isLast)), load: loadavg()[0] });
    if (!isLast) return;
    const minute = (minutes * (periods.length + 1)) / PERIODS;
    periods.push({ minute, ...(await periodOf(site, pipelines, samples, before)) });
    before = samples.splice(0).at(-1);
    onPeriod?.(periods.at(-1));
  };
  const ending = new AbortController();
  const spanMs = minutes * 60_000;
  const every = (ms, work) => repeat(Math.round(spanMs / ms), ms, work, ending.signal);
  const running = Promise.all([
    every((writeSeconds * 1000) / count, (turn) => pipelines[turn % count].write()),
    every(POLL_MS, (turn) => poll(daemon, pipelines[turn % count], turn)),
    every(spanMs / PERIODS / SAMPLES_PER_PERIOD, sample),
  ]);
  await Promise.race([running, daemon.death()]).finally(() => ending.abort());
  return { periods, problems: await check(daemon, pipelines) };
}
