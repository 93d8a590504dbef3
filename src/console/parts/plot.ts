import uPlot from 'uplot';

const WHOLE_STEPS = Array.from({ length: 48 }, (_, index) => [1, 2, 5][index % 3] * 10 ** Math.floor(index / 3));

/** A line over time that fills `host`, in the colours that the style sheet gives it. */
export function plotIn(host: HTMLElement, label: (value: number) => string, onPoint: (index?: number) => void): uPlot {
  const colour = (name: string) => (): string => getComputedStyle(host).getPropertyValue(`--plot-${name}`);
  const axis = { font: `11px ${getComputedStyle(host).fontFamily}`, stroke: colour('text'), ticks: { show: false } };
  const size = () => ({ width: host.clientWidth, height: host.clientHeight });
  const options: uPlot.Options = {
    ...size(),
    ms: 1,
    padding: [8, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { size: 7, fill: colour('line') } },
    scales: { y: { range: (_plot, _least, most) => [0, Math.max(most * 1.1, 4)] } },
    axes: [
      { ...axis, size: 26, space: 90, grid: { show: false }, values: '{HH}:{mm}:{ss}' },
      {
        ...axis,
        size: 56,
        space: 22,
        incrs: WHOLE_STEPS,
        grid: { stroke: colour('grid'), width: 1 },
        values: (_, ticks) => ticks.map(label),
      },
    ],
    series: [{}, { stroke: colour('line'), fill: colour('fill'), width: 1.75, points: { show: false } }],
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
  };
  const plot = new uPlot(options, [[], []], host);
  const resizing = new ResizeObserver(() => plot.setSize(size()));
  resizing.observe(host);
  const scheme = matchMedia('(prefers-color-scheme: dark)');
  const repaint = (): void => plot.redraw(false);
  scheme.addEventListener('change', repaint);
  plot.hooks.destroy = [() => resizing.disconnect(), () => scheme.removeEventListener('change', repaint)];
  return plot;
}
