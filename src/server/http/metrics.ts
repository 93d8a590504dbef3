import { Counter, collectDefaultMetrics, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { Overview } from '../../engine/daemon/overview.ts';
import type { Engine } from '../../engine/engine.ts';

const LABELS = ['database', 'pipeline'];

/** Commit times are observed as they happen. The rest is read when Prometheus asks. */
export class Metrics {
  private readonly engine: Engine;
  private readonly overview: Overview;
  private readonly lasting = new Registry();
  private readonly commits: Histogram;
  readonly contentType = this.lasting.contentType;
  private hasProcessMetrics = false;

  constructor(engine: Engine, overview: Overview) {
    this.engine = engine;
    this.overview = overview;
    this.commits = new Histogram({
      name: 'penstock_commit_seconds',
      help: 'The time to transform and commit a batch.',
      labelNames: LABELS,
      buckets: exponentialBuckets(0.002, 2, 15),
      registers: [this.lasting],
    });
    engine.pipelines.runs.starts.subscribe(({ pipeline: { database, name }, meter }) => {
      meter.onCommit = (ms) => this.commits.observe({ database, pipeline: name }, ms / 1000);
    });
  }

  async text(): Promise<string> {
    // These wake the process a hundred times a second, which one that nobody watches is spared.
    if (!this.hasProcessMetrics) collectDefaultMetrics({ register: this.lasting });
    this.hasProcessMetrics = true;
    for (const { labels } of (await this.commits.get()).values) {
      const { database, pipeline } = labels;
      if (!this.engine.pipelines.find({ database: String(database), name: String(pipeline) }))
        this.commits.remove({ database, pipeline });
    }
    return Registry.merge([await this.read(), this.lasting]).metrics();
  }

  private async read(): Promise<Registry> {
    const { engine, overview } = this;
    const registry = new Registry();
    const named = (name: string, help: string, labelNames: string[]) => ({
      name: `penstock_${name}`,
      help,
      labelNames,
      registers: [registry],
    });
    const counter = (name: string, help: string, ...more: string[]): Counter =>
      new Counter(named(name, help, [...LABELS, ...more]));
    const gauge = (name: string, help: string, ...more: string[]): Gauge =>
      new Gauge(named(name, help, [...LABELS, ...more]));
    const loaded = counter('records_loaded_total', 'Records committed as rows.');
    const filtered = counter('records_filtered_total', 'Records that a WHERE left out.');
    const rejected = counter('records_rejected_total', 'Records kept in sys.pipeline_errors.');
    const bytes = counter('read_bytes_total', 'Bytes that this process has extracted records from.');
    const lags = {
      bytes: gauge('lag_bytes', 'Bytes of known files that are not yet committed.'),
      messages: gauge('lag_messages', 'Offsets that are not yet committed.'),
    };
    const credits = gauge('credits_bytes', 'The part of the memory budget that the pipeline holds.');
    const status = gauge('pipeline_status', '1, for the status that the pipeline has.', 'status');
    const retrying = gauge('pipeline_retrying', '1 while the pipeline waits out an outage.');
    const busy = gauge('stage_busy_ratio', 'The share of the last five seconds in which a stage worked.', 'stage');
    new Gauge(named('budget_bytes', 'The memory budget of all pipelines.', [])).set(engine.resources.budget.limit);

    for (const entry of engine.pipelines.all()) {
      const summary = await overview.summary(entry);
      const graph = overview.graph(entry);
      const labels = { database: entry.database, pipeline: entry.name };
      loaded.inc(labels, summary.records_loaded);
      filtered.inc(labels, summary.records_filtered);
      rejected.inc(labels, summary.records_rejected);
      bytes.inc(labels, overview.monitor.bytesRead(entry));
      lags[summary.lag_unit].set(labels, summary.lag);
      credits.set(labels, graph.credits_bytes);
      status.set({ ...labels, status: summary.status }, 1);
      retrying.set(labels, Number(summary.retrying));
      for (const stage of graph.stages) busy.set({ ...labels, stage: stage.id }, stage.busy);
    }
    return registry;
  }
}
