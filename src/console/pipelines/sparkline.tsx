import { useRef } from 'preact/hooks';
import type { Pipeline } from '../api/types.ts';

const POINTS = 40;
const HEIGHT = 20;

/** The rates that the list has shown since it was opened, as a line for each pipeline's id. */
export function useRecentRates(pipelines: readonly Pipeline[] | undefined): ReadonlyMap<string, number[]> {
  const recent = useRef({ of: undefined as typeof pipelines, rates: new Map<string, number[]>() });
  const { of, rates } = recent.current;
  if (pipelines && pipelines !== of) {
    const extend = ({ id, records_per_second }: Pipeline) =>
      [id, [...(rates.get(id) ?? []), records_per_second].slice(-POINTS)] as [string, number[]];
    recent.current = { of: pipelines, rates: new Map(pipelines.map(extend)) };
  }
  return recent.current.rates;
}

export function Sparkline({ rates = [] }: { rates?: readonly number[] }) {
  const peak = Math.max(0, ...rates);
  const points = peak
    ? rates.map((rate, index) => `${POINTS - rates.length + index},${HEIGHT * (1 - rate / peak)}`)
    : [];
  return (
    <svg class="sparkline wide" viewBox={`0 0 ${POINTS} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
      <polyline points={points.join(' ')} />
    </svg>
  );
}
