import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { suggest } from '../../src/core/names.ts';
import { CASES } from '../cases/index.ts';
import type { Case } from './case.ts';
import type { Settings } from './stage.ts';

/** The options that the benchmark and the profiler share. */
export const SETTINGS = {
  scale: { type: 'string', default: '1' },
  cache: { type: 'string', default: fileURLToPath(new URL('../data', import.meta.url)) },
} as const;

export function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

export function positive(option: string, text: string): number {
  return Number(text) > 0 ? Number(text) : refuse(`--${option} takes a number above 0.`);
}

export function settingsFrom({ scale, cache }: { scale: string; cache: string }): Settings {
  return { scale: positive('scale', scale), cache: resolve(cache) };
}

export function caseNamed(wanted: string): Case {
  const names = CASES.map(({ name }) => name);
  return (
    CASES[names.indexOf(wanted)] ??
    refuse(`There is no case '${wanted}'.${suggest(wanted, names)}\nThe cases are ${names.join(', ')}.`)
  );
}
