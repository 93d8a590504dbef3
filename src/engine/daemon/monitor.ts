import { Subscription } from 'rxjs';
import { type Meter, type Rates, type Reading, ratesBetween, readingOf } from '../../runtime/meter.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import type { Pipelines } from '../pipelines.ts';
import { progressOf } from '../progress.ts';

export const SAMPLE_INTERVAL_MS = 1000;
const SAMPLES_KEPT = 15 * 60;
/** Rates and shares are taken over this many intervals. */
const WINDOW = 5;

export interface Sample {
  readonly at: number;
  readonly records_per_second: number;
  readonly bytes_per_second: number;
  readonly rejects_per_second: number;
  readonly lag: number;
}

/** The sum of the pipelines' samples. */
type Total = Record<'at' | 'records_per_second' | 'rejects_per_second' | `lag_${'bytes' | 'messages'}`, number>;

interface Watched {
  meter: Meter;
  /** Of its latest run, with the oldest first. */
  readings: Reading[];
  rejected: number | undefined;
  /** By its earlier runs in this process. */
  bytesBefore: number;
  readonly samples: Sample[];
}

/** Keeps the recent past of each pipeline that has run in this process. */
export class Monitor {
  readonly totals: Total[] = [];
  private readonly pipelines: Pipelines;
  /** By the pipelines' ids. */
  private readonly watched = new Map<string, Watched>();
  private readonly subscription: Subscription;

  constructor(pipelines: Pipelines) {
    const timer = setInterval(() => this.sample(), SAMPLE_INTERVAL_MS).unref();
    this.pipelines = pipelines;
    this.subscription = new Subscription(() => clearInterval(timer));
    this.subscription.add(
      pipelines.runs.starts.subscribe(({ pipeline, meter }) => this.watch(pipelines.find(pipeline), meter)),
    );
  }

  history({ id }: CatalogEntry): readonly Sample[] {
    return this.watched.get(id)?.samples ?? [];
  }

  /** Over the last few seconds. Undefined unless it runs. */
  rates(entry: CatalogEntry): Rates | undefined {
    const watched = this.pipelines.runs.of(entry) && this.watched.get(entry.id);
    return watched && ratesBetween(watched.readings[0], readingOf(watched.meter));
  }

  bytesRead({ id }: CatalogEntry): number {
    const watched = this.watched.get(id);
    return watched ? watched.bytesBefore + watched.meter.bytesRead : 0;
  }

  close(): void {
    this.subscription.unsubscribe();
  }

  private watch(entry: CatalogEntry | undefined, meter: Meter): void {
    if (!entry) return;
    const { ledgers } = this.pipelines;
    const samples = this.watched.get(entry.id)?.samples ?? [];
    const rejected = ledgers.ifLoaded(entry.id) && progressOf(ledgers, entry).rejected;
    const bytesBefore = this.bytesRead(entry);
    this.watched.set(entry.id, { meter, readings: [readingOf(meter)], rejected, bytesBefore, samples });
  }

  private sample(): void {
    const { pipelines } = this;
    const entries = new Map(pipelines.all().map((entry) => [entry.id, entry]));
    for (const id of this.watched.keys()) if (!entries.has(id)) this.watched.delete(id);
    const total = { at: Date.now(), records_per_second: 0, rejects_per_second: 0, lag_bytes: 0, lag_messages: 0 };
    for (const entry of entries.values()) {
      // A run may take another id from its target.
      const meter = pipelines.runs.of(entry)?.meter;
      if (meter && !this.watched.has(entry.id)) this.watch(entry, meter);
      const watched = this.watched.get(entry.id);
      if (!watched || !pipelines.ledgers.ifLoaded(entry.id)) continue;
      this.sampleOne(entry, watched);
      const { records_per_second, rejects_per_second, lag } = watched.samples.at(-1) as Sample;
      total.records_per_second += records_per_second;
      total.rejects_per_second += rejects_per_second;
      total[entry.hasPartitions ? 'lag_messages' : 'lag_bytes'] += lag;
    }
    this.totals.push(total);
    if (this.totals.length > SAMPLES_KEPT) this.totals.shift();
  }

  private sampleOne(entry: CatalogEntry, watched: Watched): void {
    const { rejected, bytesTotal, bytesDone } = progressOf(this.pipelines.ledgers, entry);
    const [before, now] = [watched.readings.at(-1) as Reading, readingOf(watched.meter)];
    const rates = ratesBetween(before, now);
    const newlyRejected = Math.max(0, rejected - (watched.rejected ?? rejected));
    watched.samples.push({
      at: Date.now(),
      records_per_second: Math.round(rates('recordsCommitted') * 1000),
      bytes_per_second: Math.round(rates('bytesRead') * 1000),
      rejects_per_second: Math.round((newlyRejected * 1000) / SAMPLE_INTERVAL_MS),
      lag: bytesTotal - bytesDone,
    });
    if (watched.samples.length > SAMPLES_KEPT) watched.samples.shift();
    watched.readings = [...watched.readings, now].slice(-WINDOW);
    watched.rejected = rejected;
  }
}
