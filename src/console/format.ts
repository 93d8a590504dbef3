const WHOLE = new Intl.NumberFormat('en');
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const SIZES = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];

export const count = (value: number): string => WHOLE.format(value);
export const short = (value: number): string => SHORT.format(value);
export const percent = (share: number): string => `${Math.round(share * 100)}%`;
export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export function bytes(value: number): string {
  const rounded = Number(value.toPrecision(3));
  const power = Math.max(0, Math.min(SIZES.length - 1, Math.floor(Math.log10(rounded) / 3)));
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${SIZES[power]}`;
}

export function amount(value: number, unit: 'bytes' | 'messages' | 'records'): string {
  return unit === 'bytes' ? bytes(value) : `${short(value)} ${value === 1 ? unit.slice(0, -1) : unit}`;
}

/** LOADED_WITH_ERRORS becomes "Loaded with errors". */
export function words(constant: string): string {
  return constant[0] + constant.slice(1).toLowerCase().replaceAll('_', ' ');
}

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** A system table's time, which is in UTC, to the second. */
export const timestamp = (text: string): string => `${text.slice(0, 19)} UTC`;

export const clock = (ms: number): string => new Date(ms).toLocaleTimeString('en-GB');
