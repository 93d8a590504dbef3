import type { Metadata } from '../log/actions.ts';

export const DAY_MS = 86_400_000;

const UNIT_MS: Readonly<Record<string, number>> = {
  week: 7 * DAY_MS,
  day: DAY_MS,
  hour: 3_600_000,
  minute: 60_000,
  second: 1000,
  millisecond: 1,
};

export function isSet({ configuration }: Metadata, name: string, usual = false): boolean {
  return (configuration?.[name]?.toLowerCase() ?? String(usual)) === 'true';
}

/** A property such as `interval 30 days`, in milliseconds. One that is not understood is endless, so nothing expires. */
export function durationOf({ configuration }: Metadata, name: string, usual: number): number {
  const text = configuration?.[name];
  if (text === undefined) return usual;
  const [, count, unit] = /^\s*(?:interval\s+)?(\d+)\s*([a-z]+?)s?\s*$/.exec(String(text).toLowerCase()) ?? [];
  const duration = Number(count) * UNIT_MS[unit];
  return Number.isNaN(duration) ? Number.POSITIVE_INFINITY : duration;
}
