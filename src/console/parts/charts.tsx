import { useEffect, useRef, useState } from 'preact/hooks';
import type uPlot from 'uplot';
import { bytes, clock, short } from '../format.ts';
import { theme } from '../shell/theme.tsx';
import { stored } from '../stored.ts';
import { Choice } from './choice.tsx';
import { plotIn } from './plot.ts';

export interface Line<Sample> {
  title: string;
  /** Follows the figure. Bytes bring their own. */
  unit: 'bytes' | 'messages' | 'records/s';
  tone: 'flow' | 'lag' | 'rejects';
  of(sample: Sample): number;
}

const MINUTE_MS = 60_000;
/** Samples further apart than this have an absence of the daemon between them. */
const GAP_MS = 5000;
/** Commits come in lumps, so a rate is the mean of this many samples. */
const SMOOTHED = 5;
const SPANS = ['1', '5', '15'].map((value) => ({ value, label: `${value} min` }));

const minutes = stored(localStorage, 'minutes');

function valueAt<Sample>(line: Line<Sample>, samples: readonly Sample[], index: number): number {
  const taken = samples.slice(line.tone === 'lag' ? index : Math.max(0, index + 1 - SMOOTHED), index + 1);
  return taken.reduce((sum, sample) => sum + line.of(sample), 0) / taken.length;
}

function Chart<Sample extends { at: number }>({ line, samples }: { line: Line<Sample>; samples: readonly Sample[] }) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  const [pointed, setPointed] = useState<number>();
  const label = line.unit === 'bytes' ? bytes : short;
  const points = samples.flatMap((sample, index) => {
    const point = { at: sample.at, value: valueAt(line, samples, index) };
    return index > 0 && sample.at - samples[index - 1].at > GAP_MS
      ? [{ at: sample.at - 1, value: null }, point]
      : point;
  });

  useEffect(() => {
    plot.current = plotIn(host.current as HTMLElement, label, setPointed);
    return () => plot.current?.destroy();
  }, []);
  useEffect(() => {
    const max = samples.at(-1)?.at ?? Date.now();
    plot.current?.setData([points.map(({ at }) => at), points.map(({ value }) => value)], false);
    plot.current?.setScale('x', { min: Math.min(samples[0]?.at ?? max, max - MINUTE_MS), max });
  }, [samples, theme.value]);

  const shown = points.at(pointed ?? -1);
  const peak = Math.max(0, ...points.map(({ value }) => value ?? 0));
  return (
    <figure class={`card chart ${line.tone}`}>
      <figcaption>
        <h3>{line.title}</h3>
        <span class="muted small">{pointed !== undefined && shown ? clock(shown.at) : `peak ${label(peak)}`}</span>
        <p>
          <strong>{label(shown?.value ?? 0)}</strong> <span class="muted">{line.unit !== 'bytes' && line.unit}</span>
        </p>
      </figcaption>
      <div ref={host} class="plot" aria-hidden="true" />
    </figure>
  );
}

export function Charts<Sample extends { at: number }>({
  lines,
  samples,
}: {
  lines: Line<Sample>[];
  samples: Sample[];
}) {
  const span = minutes.value || '5';
  const oldest = (samples.at(-1)?.at ?? 0) - Number(span) * MINUTE_MS;
  const recent = samples.filter(({ at }) => at >= oldest);
  return (
    <section>
      <div class="section-head">
        <h2>Activity</h2>
        <Choice name="Time span" options={SPANS} value={span} onChange={(value) => (minutes.value = value)} />
      </div>
      <div class="charts">
        {lines.map((line) => (
          <Chart key={line.title + line.unit} line={line} samples={recent} />
        ))}
      </div>
    </section>
  );
}

type Rates = Record<'records_per_second' | 'rejects_per_second', number>;

export const THROUGHPUT: Line<Rates> = {
  title: 'Throughput',
  unit: 'records/s',
  tone: 'flow',
  of: (sample) => sample.records_per_second,
};

export const REJECTS: Line<Rates> = {
  title: 'Rejects',
  unit: 'records/s',
  tone: 'rejects',
  of: (sample) => sample.rejects_per_second,
};
