import { type Rejection, Verdict } from './format.ts';
import type { Part, Span } from './part.ts';

/** The records of one attempt to commit, numbered from 0, and what has been decided about each. */
export class Batch {
  readonly spans: readonly Span[];
  /** The number of each span's first row, then the row count. */
  readonly firstRows: readonly number[];
  readonly verdicts: Uint8Array<ArrayBuffer>;
  readonly rejections = new Map<number, Rejection>();
  /** For each span, how many of its rows that are still to load no INTO block wants. */
  readonly unwanted: number[];

  constructor(spans: readonly Span[]) {
    const firstRows = [0];
    for (const { from, to } of spans) firstRows.push(firstRows[firstRows.length - 1] + to - from);
    this.spans = spans;
    this.firstRows = firstRows;
    this.unwanted = spans.map(() => 0);
    this.verdicts = new Uint8Array(firstRows[spans.length]);
    spans.forEach(({ part, from, to }, index) => {
      this.verdicts.set(part.records.verdicts.subarray(from, to), firstRows[index]);
      for (const [row, rejection] of part.records.rejections) {
        if (row >= from && row < to) this.rejections.set(firstRows[index] + row - from, rejection);
      }
    });
  }

  get rowCount(): number {
    return this.verdicts.length;
  }

  reject(row: number, rejection: Rejection): void {
    this.verdicts[row] = Verdict.rejected;
    this.rejections.set(row, rejection);
  }

  rejectedRows(): number[] {
    return [...this.rejections.keys()].sort((left, right) => left - right);
  }

  /** The part that holds a row of the batch, and the row's number there. */
  locate(row: number): { readonly part: Part; readonly row: number } {
    const index = indexOfRun(this.firstRows, row);
    const { part, from } = this.spans[index];
    return { part, row: from + row - this.firstRows[index] };
  }

  /** The rows before `row`, and the rest, each undecided again. */
  split(row: number): [Batch, Batch] {
    const index = indexOfRun(this.firstRows, row);
    const span = this.spans[index];
    const middle = span.from + row - this.firstRows[index];
    return [
      new Batch([...this.spans.slice(0, index), { ...span, to: middle }]),
      new Batch([{ ...span, from: middle }, ...this.spans.slice(index + 1)]),
    ];
  }
}

/** The run that holds `row`, given each run's first row and then the row count. */
export function indexOfRun(firstRows: readonly number[], row: number): number {
  let low = 0;
  let high = firstRows.length - 2;
  while (low < high) {
    const middle = (low + high + 1) >>> 1;
    if (firstRows[middle] <= row) low = middle;
    else high = middle - 1;
  }
  return low;
}
