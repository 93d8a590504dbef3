import type { QueryResult } from '../../../connectors/duckdb/connection.ts';
import type { Json } from '../../core/json.ts';
import { CHANGE_KINDS, type Change, changesOf } from './changes.ts';
import { type Outcome, type Outcomes, VOLATILE } from './outcomes.ts';

const EXAMPLES = 3;
const LONGEST_EXAMPLE = 300;
const GROUP_COLUMNS = ['input', 'change', 'table_name', 'column_name'];

type Input = 'recent' | 'rejected';

/** The records that have one kind of change in one place. */
interface Group {
  readonly input: Input;
  readonly change: Change;
  readonly examples: Json[][];
  records: number;
}

/** Pairs the outcomes of two definitions by record, and counts the differences. */
export class Report {
  private readonly groups = new Map<string, Group>();
  private readonly notes = new Set<string>();

  /** Says what was not compared. */
  note(text: string): void {
    this.notes.add(text);
  }

  /** A record that only one definition has found gives no row under the other. */
  compare(input: Input, before: Outcomes, after: Outcomes): void {
    for (const [key, record] of new Map([...before, ...after])) {
      const [old, wanted] = [before, after].map((outcomes) => outcomes.get(key) ?? { rows: new Map() });
      const groups = new Map(
        changesOf(old, wanted)
          .toReversed()
          .map((change) => [this.groupOf(input, change), change]),
      );
      for (const [group, change] of groups) {
        if (group.records++ < EXAMPLES && change.kind !== 'unchanged')
          group.examples.push([
            record.sourceName,
            record.recordNumber,
            shortened(change.before),
            shortened(change.after),
          ]);
      }
      this.noteVolatile(record);
    }
  }

  /** The summary, the examples, and what was not compared. */
  results(): QueryResult[] {
    const rankOf = ({ input, change: { kind, table = '', column = '' } }: Group): string =>
      `${input} ${CHANGE_KINDS.indexOf(kind)} ${table} ${column}`;
    const groups = [...this.groups.values()].sort((left, right) => (rankOf(left) < rankOf(right) ? -1 : 1));
    return [
      {
        columns: [...GROUP_COLUMNS, 'records'],
        chunks: [groups.map((group) => [...cellsOf(group), group.records])],
      },
      {
        columns: [...GROUP_COLUMNS, 'source_name', 'record_number', 'old', 'new'],
        chunks: [groups.flatMap((group) => group.examples.map((example) => [...cellsOf(group), ...example]))],
      },
      { columns: ['not_compared'], chunks: [Array.from(this.notes, (note) => [note])] },
    ];
  }

  private groupOf(input: Input, change: Change): Group {
    const key = JSON.stringify(cellsOf({ input, change }));
    const group = this.groups.get(key) ?? { input, change, examples: [], records: 0 };
    this.groups.set(key, group);
    return group;
  }

  private noteVolatile({ rows }: Outcome): void {
    for (const [table, [row]] of rows)
      for (const [column, value] of row)
        if (value === VOLATILE) this.note(`The values of ${table}.${column}, which differ from run to run.`);
  }
}

function cellsOf({ input, change: { kind, table, column } }: Pick<Group, 'input' | 'change'>): Json[] {
  return [input, kind, table ?? null, column ?? null];
}

function shortened(text: string | undefined): string | null {
  return text && text.length > LONGEST_EXAMPLE ? `${text.slice(0, LONGEST_EXAMPLE)}…` : (text ?? null);
}
