import { grouped } from '../../src/core/names.ts';
import { type Figure, peakOf, SPEED } from './case.ts';
import type { Result, Summary } from './trial.ts';

export const HEADING = `| Case | Rows | Penstock | Peer | The peer's run | Result | Goal | Met |
|---|--:|--:|---|--:|--:|--:|---|`;

const DECIMALS = { '×': 2, s: 2, '%': 2, ms: 0, MB: 0 };

/** Undefined where there is no goal. */
export function isMet({ value, atLeast, under }: Figure): boolean | undefined {
  if (atLeast !== undefined) return value >= atLeast;
  return under === undefined ? undefined : value < under;
}

const withUnit = (number: string | number, { unit }: Figure): string => `${number}${/\w/.test(unit) ? ' ' : ''}${unit}`;

/** Rounded down, so that a figure never reads as being on the other side of its goal. */
export function valueText(figure: Figure): string {
  const decimals = DECIMALS[figure.unit];
  return withUnit((Math.floor(figure.value * 10 ** decimals + 1e-9) / 10 ** decimals).toFixed(decimals), figure);
}

function figureCells(figure: Figure): string[] {
  const { name, atLeast, under } = figure;
  const result = name === SPEED ? valueText(figure) : `${name}: ${valueText(figure)}`;
  if (isMet(figure) === undefined) return [result, '', ''];
  const goal = atLeast === undefined ? `under ${under}` : atLeast;
  return [result, withUnit(goal, figure), isMet(figure) ? 'yes' : '**no**'];
}

function runText({ seconds, cpuSeconds, peakMegabytes, runs }: Summary): string {
  return `${seconds.toFixed(2)} s, ${cpuSeconds.toFixed(2)} CPU s, ${Math.floor(peakMegabytes)} MB${runs === 1 ? ' †' : ''}`;
}

const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
const skipped = (lacks: string): string[] => [`skipped: needs ${lacks}`, '', ''];

/** A line for each figure of a case. A cell that would repeat the one above it is empty. */
export function linesOf({ name, lacks, rows = 0, ours, peers }: Result): string[] {
  if (!ours) return [line([name, '', '', '', '', ...skipped(lacks as string)])];
  const findings = [
    ...peers.flatMap(({ name, lacks, theirs, figures = [] }) =>
      theirs
        ? figures.map((figure, index) => [...(index ? ['', ''] : [name, runText(theirs)]), ...figureCells(figure)])
        : [[name, '', ...skipped(lacks as string)]],
    ),
    ...(ours.figures ?? []).map((figure) => ['', '', ...figureCells(figure)]),
  ];
  return findings.map((cells, index) =>
    line([...(index ? ['', '', ''] : [name, grouped(rows), runText(ours)]), ...cells]),
  );
}

/** The table's last line, which holds these cases to the goal for memory, and a count of the goals that are met. */
export function footOf(results: readonly Result[], isHeldToMemory: (name: string) => boolean): string[] {
  const [highest] = results
    .flatMap(({ name, ours }) => (ours && isHeldToMemory(name) ? peakOf(ours, `highest peak (${name})`) : []))
    .sort((left, right) => right.value - left.value);
  const figures = results.flatMap(({ ours, peers }) => [ours, ...peers].flatMap((side) => side?.figures ?? []));
  const verdicts = figures.concat(highest ?? []).flatMap((figure) => isMet(figure) ?? []);
  return [
    ...(highest ? [line(['All of these', '', '', '', '', ...figureCells(highest)])] : []),
    '',
    `Goals met: ${verdicts.filter(Boolean).length} of ${verdicts.length}. † marks a single run.`,
  ];
}
