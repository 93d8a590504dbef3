import { selectorText } from '../core/field.ts';
import { MOST_UNSELECTED } from '../core/format.ts';
import type { Part } from '../core/part.ts';

const LONGEST_SHOWN_NAME = 100;

/** Reports the fields that `SELECT *` has no column for, each once. */
export class UntakenFields {
  private readonly reported = new Set<string>();

  take({ read, records: { count, unselected = [] } }: Part, warn: (message: string) => void): void {
    const { reported } = this;
    const names = unselected.filter((name) => !reported.has(name)).slice(0, MOST_UNSELECTED - reported.size);
    if (count === 0 || names.length === 0) return;
    for (const name of names) reported.add(name);
    const selectors = names.map((name) => selectorText([{ kind: 'name', name: name.slice(0, LONGEST_SHOWN_NAME) }]));
    const last = reported.size === MOST_UNSELECTED ? '. No more are reported in this run' : '';
    warn(
      `${read.name} has ${selectors.join(', ')}, which no column takes. To keep such fields, select METADATA('rescued') into a JSON column${last}`,
    );
  }
}
