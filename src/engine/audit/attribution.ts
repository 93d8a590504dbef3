import { finding, type IntoBlock } from '../../core/expression.ts';
import type { Tally } from '../../core/holdings.ts';
import { splitPartitionName } from '../../core/message.ts';
import { type Table, tableLabel } from '../../core/target.ts';
import { REWRITES } from '../../plan/functions/rewrites.ts';
import { PROGRAM } from '../../plan/programs.ts';
import type { Account } from './account.ts';
import type { Subject } from './books.ts';

/** How a table that gets one row for each loaded record is counted. With no column to go by, that is in total. */
export interface Attribution extends Tally {
  /** The key of the group that has a stream's rows. */
  keyOf(account: Account): string;
}

export interface Uncountable {
  readonly table: Table;
  readonly reason: string;
}

/** For each of a pipeline's tables, how its rows answer to its records. */
export function attributionsOf(subject: Subject): (Attribution | Uncountable)[] {
  const { engine, entry, graph } = subject;
  const { spec } = engine.pipelines.planner.statementOf(entry);
  const labels = graph.tables.map(tableLabel);
  return graph.tables.flatMap((table, index): Attribution | Uncountable | [] => {
    if (labels.indexOf(labels[index]) < index) return [];
    if (spec.source.name === PROGRAM) return { table, reason: "a program's code decides what rows a record gives" };
    if (labels.lastIndexOf(labels[index]) > index) return { table, reason: 'several INTO blocks load it' };
    const isAlone = graph.tables.filter(({ connection }) => connection === table.connection).length === 1;
    const reason = whyNotOneRowEach(spec.into[index], isAlone);
    return reason ? { table, reason } : attributionOf(subject, spec.into[index], index);
  });
}

function whyNotOneRowEach(block: IntoBlock, isAlone: boolean): string | undefined {
  if (block.groupBy) return 'a rollup has a row for each group, and not for each record';
  if (block.keyed || block.onDuplicate) return 'a keyed load has a row for each key, and not for each record';
  const exploding = finding(
    block,
    (each) => each.kind === 'call' && (each.name === 'explode_outer' || REWRITES.get(each.name)?.givesRows === true),
  );
  if (exploding.length > 0 || block.joins?.length) return 'a record may give several rows';
  if (block.where && !isAlone) return 'its WHERE takes some of the loaded records, which are not counted by INTO block';
  return undefined;
}

function attributionOf({ graph }: Subject, { items }: IntoBlock, index: number): Attribution {
  const table = graph.tables[index];
  const columnWith = (key: string): string | undefined =>
    graph.columns[index].find((name, place) => {
      const expression = items[place]?.expression;
      const [first] = expression?.kind === 'call' && expression.name === 'metadata' ? expression.args : [];
      // Any other type may spell the value in its own way.
      const kind = table.columns.find((column) => column.name === name)?.type.kind;
      return first?.value.kind === 'text' && first.value.value === key && (kind === 'text' || kind === 'integer');
    });
  const [full, relative, topic, partition, unique] = [
    'filename',
    'relative_filename',
    'topic',
    'partition',
    'offset',
  ].map(columnWith);
  const { files } = graph.source;
  const nameOf = ({ loadedAs, name }: Account): string => loadedAs ?? name;
  if (files && full) return { table, by: [full], keyOf: nameOf };
  if (files && relative) {
    const below = (name: string): string => (name.startsWith(files.root) ? name.slice(files.root.length) : name);
    return { table, by: [relative], keyOf: (account) => below(nameOf(account)) };
  }
  if (!graph.hasPartitions || !partition) return { table, by: [], keyOf: () => '' };
  if (topic) return { table, by: [topic, partition], unique, keyOf: nameOf };
  return { table, by: [partition], unique, keyOf: ({ name }) => String(splitPartitionName(name).partition) };
}
