export interface Check {
  readonly name: string;
  readonly result: 'OK' | 'MISMATCH' | 'NOT CHECKED';
  /** The file or partition, unless it is about all of them. */
  readonly source?: string;
  readonly expected?: number;
  readonly found?: number;
  readonly detail?: string;
}

export function unchecked(name: string, detail: string): Check {
  return { name, result: 'NOT CHECKED', detail };
}

/** The checks that did not pass, after one that stands for all that did. */
export function summed(name: string, checks: readonly Check[], detail?: string): Check[] {
  const passed = checks.filter(({ result }) => result === 'OK');
  const others = checks.filter(({ result }) => result !== 'OK');
  if (passed.length === 0 && others.length > 0) return others;
  const total = passed.reduce((sum, { found = 0 }) => sum + found, 0);
  return [{ name, result: 'OK', expected: total, found: total, detail }, ...others];
}
