import type { QueryResult } from '../../../connectors/duckdb/connection.ts';

const OUTCOMES = ['LOADED', 'FILTERED', 'ALREADY REPLAYED', 'REJECTED AGAIN', 'NOT REPLAYED'] as const;
export type Outcome = (typeof OUTCOMES)[number];

type Line = [target: string, outcome: Outcome, records: number, detail: string | null];

/** Counts what became of the chosen records, by target, outcome and reason. */
export class Report {
  private readonly lines = new Map<string, Line>();

  /** Each reason for `NOT REPLAYED` has a line. Any other outcome shows its first detail. */
  add(connection: string | undefined, outcome: Outcome, records: number, detail: string | null = null): void {
    if (records === 0) return;
    const key = JSON.stringify([connection, outcome, outcome === 'NOT REPLAYED' && detail]);
    const line = this.lines.get(key) ?? [connection ?? 'warehouse', outcome, 0, detail];
    line[2] += records;
    this.lines.set(key, line);
  }

  total(...outcomes: Outcome[]): number {
    return [...this.lines.values()].reduce((sum, line) => sum + (outcomes.includes(line[1]) ? line[2] : 0), 0);
  }

  result(): QueryResult {
    const rows = OUTCOMES.flatMap((outcome) => [...this.lines.values()].filter((line) => line[1] === outcome));
    return { columns: ['target', 'outcome', 'records', 'detail'], chunks: [rows] };
  }
}
