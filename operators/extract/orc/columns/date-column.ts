import { DATE } from '../../../../src/core/column-type.ts';
import type { ColumnLayout } from '../layout.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Values, wordsOf } from './column.ts';
import { FIRST_GREGORIAN_DAY, gregorianDay, NO_SUCH_DAY } from './julian.ts';
import { IntegerColumn } from './number-columns.ts';

/** DuckDB takes this, and its negation, for infinity. */
const INFINITE_DAYS = 2 ** 31 - 1;

export class DateColumn extends IntegerColumn {
  private readonly isHybridCalendar: boolean;

  constructor(layout: ColumnLayout, streams: StripeStreams) {
    super(layout, streams, DATE);
    this.isHybridCalendar = streams.layout.isHybridCalendar;
  }

  protected override decode(count: number, rows: number): Values {
    const values = super.decode(count, rows);
    const days = wordsOf(values.vector.data);
    for (let index = 0; index < count; index++) {
      const stored = days[index];
      if (stored >= FIRST_GREGORIAN_DAY && stored < INFINITE_DAYS) continue;
      const day = this.isHybridCalendar && stored < 0 ? gregorianDay(stored) : stored;
      const isValid = Math.abs(day) < INFINITE_DAYS;
      days[index] = isValid ? day : 0;
      if (!isValid) values.faults.set(index, Number.isNaN(day) ? NO_SUCH_DAY : 'is out of the range of dates');
    }
    return values;
  }
}
