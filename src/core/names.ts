import { closest, distance } from 'fastest-levenshtein';

export function foldName(name: string): string {
  return name.trim().toLowerCase().normalize();
}

/** The indexes that `wanted` names: those spelled exactly so, or else those that differ by case. */
export function matchName(names: readonly string[], wanted: string): number[] {
  const indexes = names.map((_, index) => index);
  const exact = indexes.filter((index) => names[index] === wanted);
  const folded = foldName(wanted);
  return exact.length > 0 ? exact : indexes.filter((index) => foldName(names[index]) === folded);
}

/** The end of a message about an unknown name: the nearest known one, or the list if it is short. */
export function suggest(unknown: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const folded = known.map(foldName);
  const wanted = foldName(unknown);
  const nearest = closest(wanted, folded);
  const isNear = distance(wanted, nearest) <= Math.max(2, wanted.length / 3);
  const index = isNear
    ? folded.indexOf(nearest)
    : folded.findIndex((name) => wanted.length > 3 && name.includes(wanted));
  if (index >= 0) return ` Did you mean ${known[index]}?`;
  return known.length <= 24 ? ` Choose from: ${known.join(', ')}.` : '';
}

/** 1234567 as 1,234,567. `toLocaleString` takes 12 ms to load its data. */
export function grouped(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}
