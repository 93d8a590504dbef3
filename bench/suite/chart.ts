import { type Figure, SPEED } from './case.ts';
import { isMet, valueText } from './table.ts';
import type { Result } from './trial.ts';

const [WIDTH, TOP, ROW] = [880, 76, 18];
const [CASE_X, PEER_X, LEFT, RIGHT, VALUE_X] = [16, 176, 420, 800, 864];

// The chart brings its own background, so it can be read where the page's colours are not those of the system.
const STYLE = `
  svg { --paper: #ffffff; --ink: #1f2328; --faint: #59636e; --rule: #d1d9e0; --met: #0969da; --missed: #d1570d }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --rule: #3d444d; --met: #4493f8; --missed: #f0883e }
  }
  text { font: 12px system-ui, sans-serif; fill: var(--ink) }
  .title { font-size: 14px; font-weight: 600 }
  .paper { fill: var(--paper) } .faint { fill: var(--faint) } .rule { fill: var(--rule) } .ink { fill: var(--ink) }
  .stripe { fill: var(--rule); opacity: 0.25 } .met { fill: var(--met) } .missed { fill: var(--missed) }`;

function text(x: number, y: number, content: string, kind = 'ink', anchor = 'start'): string {
  const escaped = content.replaceAll('`', '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x.toFixed(1)}" y="${y}" class="${kind}" text-anchor="${anchor}">${escaped}</text>`;
}

function box(x: number, y: number, width: number, height: number, kind: string): string {
  return `<rect x="${x.toFixed(1)}" y="${y}" width="${width.toFixed(1)}" height="${height}" class="${kind}"/>`;
}

function colourOf(figure: Figure): string {
  return isMet(figure) === undefined ? 'faint' : isMet(figure) ? 'met' : 'missed';
}

const LEGEND = [
  [box(LEFT, 32, 14, 10, 'met'), text(LEFT + 19, 41, 'goal met')],
  [box(LEFT + 90, 32, 14, 10, 'missed'), text(LEFT + 109, 41, 'goal missed')],
  [box(LEFT + 200, 32, 14, 10, 'faint'), text(LEFT + 219, 41, 'no goal')],
  [box(LEFT + 290, 29, 2, 16, 'ink'), text(LEFT + 298, 41, 'the goal')],
].flat();

/** A bar for each speed, from 1× on a scale of powers of two, with a mark at its goal. */
export function chartOf(results: readonly Result[]): string {
  const bars = results.flatMap(({ name, peers }) =>
    peers.flatMap(({ name: peer, figures = [] }) =>
      figures.filter((figure) => figure.name === SPEED).map((figure) => ({ name, peer, figure })),
    ),
  );
  const powers = bars.flatMap(({ figure }) => [figure.value, figure.atLeast ?? 1]).map(Math.log2);
  const [least, most] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(1, ...powers))];
  const xOf = (ratio: number): number => LEFT + ((Math.log2(ratio) - least) / (most - least)) * (RIGHT - LEFT);
  const bottom = TOP + bars.length * ROW;

  const grid = Array.from({ length: most - least + 1 }, (_, step) => least + step).flatMap((power) => [
    box(xOf(2 ** power) - 0.5, TOP, 1, bottom - TOP, power === 0 ? 'faint' : 'rule'),
    ...[TOP - 8, bottom + 16].map((y) =>
      text(xOf(2 ** power), y, power < 0 ? `1/${2 ** -power}` : `${2 ** power}×`, 'faint', 'middle'),
    ),
  ]);
  const rows = bars.map(({ name, peer, figure }, index) => {
    const y = TOP + index * ROW;
    const [from, to] = [xOf(1), xOf(figure.value)];
    return [
      index % 2 === 0 ? box(8, y, WIDTH - 16, ROW, 'stripe') : '',
      name === bars[index - 1]?.name ? '' : text(CASE_X, y + 13, name),
      text(PEER_X, y + 13, peer, 'faint'),
      box(Math.min(from, to), y + 4, Math.max(2, Math.abs(to - from)), ROW - 8, colourOf(figure)),
      figure.atLeast === undefined ? '' : box(xOf(figure.atLeast) - 1, y + 1, 2, ROW - 2, 'ink'),
      text(VALUE_X, y + 13, valueText(figure), colourOf(figure), 'end'),
    ].join('');
  });
  const height = bottom + 28;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    "<title>Penstock's speed over each peer's, with the goals</title>",
    `<style>${STYLE}</style>`,
    box(0, 0, WIDTH, height, 'paper'),
    text(CASE_X, 24, "Penstock's speed over each peer's", 'title'),
    text(CASE_X, 41, 'Right of 1×, Penstock is faster.', 'faint'),
    ...LEGEND,
    ...grid,
    ...rows,
    '</svg>\n',
  ].join('\n');
}
