import { type Field, selectorText } from '../core/field.ts';
import { Verdict } from '../core/format.ts';
import { plural } from '../core/names.ts';
import type { Part } from '../core/part.ts';
import type { Graph } from '../plan/graph.ts';
import type { Extracted } from './extract.ts';

/** Notices a selector by name that gives no value in any record, which is usually a misspelling. */
export class EmptyFields {
  private readonly fields: readonly Field[];
  private readonly unseen: Set<number>;
  private records = 0;

  constructor({ format, transform }: Graph) {
    const fields = format.container?.isTyped ? [] : transform.fields;
    this.fields = fields;
    this.unseen = new Set(
      fields.flatMap(({ path, isPresence }, index) =>
        !isPresence && path.some(({ kind }) => kind === 'name') ? [index] : [],
      ),
    );
  }

  take(event: Extracted, warn: (message: string) => void): void {
    if (event.kind === 'part') this.observe(event);
    const warning = event.kind === 'caught-up' && this.takeWarning();
    if (warning) warn(warning);
  }

  private observe({ records }: Part): void {
    if (this.unseen.size === 0 || !records.verdicts.includes(Verdict.load)) return;
    this.records += records.count;
    for (const index of this.unseen) {
      const { values, declined } = records.fields[index];
      if (declined || !values.nulls || values.nulls.includes(0)) this.unseen.delete(index);
    }
  }

  /** Gives its warning once, after the first records. */
  private takeWarning(): string | undefined {
    if (this.records === 0 || this.unseen.size === 0) return undefined;
    const selectors = new Set(Array.from(this.unseen, (index) => selectorText(this.fields[index].path)));
    this.unseen.clear();
    return `${[...selectors].join(', ')} matched no value in the first ${plural(this.records, 'record')}. Check the spelling`;
  }
}
