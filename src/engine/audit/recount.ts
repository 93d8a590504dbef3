import type { Move } from '../../../connectors/duckdb/holdings.ts';
import type { Holdings, TallyGroup } from '../../core/holdings.ts';
import { plural } from '../../core/names.ts';
import { pipelineLabel } from '../../core/pipeline-label.ts';
import { type Table, tableLabel } from '../../core/target.ts';
import type { Account } from './account.ts';
import type { Attribution } from './attribution.ts';
import type { Book, Subject } from './books.ts';
import { type Check, summed } from './check.ts';
import { loadersOf } from './loaders.ts';

// A difference is a mismatch only where nothing that users may rightly do would explain it.

export const rowsIn = (table: Table): string => `rows in ${tableLabel(table)}`;

export function recountRejects(
  { engine, entry }: Subject,
  { accounts, connection }: Book,
  { rejects }: Holdings,
): Check[] {
  const name = 'rejected records';
  const removal = connection ? 'a rewind or a DELETE' : 'CLEAR PIPELINE ERRORS';
  const checks = accounts.map(({ streamId, name: source, rejected: expected }): Check => {
    const found = rejects.get(streamId) ?? 0;
    const figures = { name, source, expected, found };
    if (found === expected) return { ...figures, result: 'OK' };
    if (found > expected) return { ...figures, result: 'MISMATCH', detail: 'more are kept than were counted' };
    const detail = `${plural(expected - found, 'record')} no longer kept, as after ${removal}`;
    return { ...figures, result: 'NOT CHECKED', detail };
  });
  const short = checks.filter(({ result }) => result === 'NOT CHECKED');
  if (short.length === 0 || !engine.errorRetention.policies.has(entry.id)) return summed(name, checks);
  // In time that is so of nearly every file, and one line does for all.
  const [expected, found] = (['expected', 'found'] as const).map((figure) =>
    short.reduce((sum, check) => sum + (check[figure] ?? 0), 0),
  );
  const detail = `${plural(expected - found, 'record')} no longer kept, under the pipeline's ERROR RETENTION`;
  const others = checks.filter(({ result }) => result !== 'NOT CHECKED');
  return summed(name, [...others, { name, result: 'NOT CHECKED', expected, found, detail }]);
}

export function recountRows(
  subject: Subject,
  { accounts }: Book,
  moves: readonly Move[],
  attribution: Attribution,
  groups: readonly TallyGroup[],
): Check[] {
  const { table, by } = attribution;
  const { files } = subject.graph.source;
  const name = rowsIn(table);
  const isRenamed = accounts.some(({ streamId, loadedAs }) => loadedAs && files?.wasRenamed(streamId, loadedAs));
  const isTotal = by.length === 0 || isRenamed;
  const how = isTotal
    ? `in total, since ${isRenamed && by.length > 0 ? 'a file was renamed while it loaded' : 'no column says where a row is from'}`
    : `by ${by.join(' and ')}`;
  const streams = new Map<string, Account[]>(isTotal ? [['', []]] : []);
  for (const account of accounts) {
    const key = isTotal ? '' : attribution.keyOf(account);
    if (!streams.get(key)?.push(account)) streams.set(key, [account]);
  }
  const total: TallyGroup = ['', groups.reduce((sum, [, rows]) => sum + rows, 0), 0];
  const counted = new Map((isTotal ? [total] : groups).map((group) => [group[0], group]));
  const moved = new Map(moves.map((move) => [move.name, move.type]));
  const replaced =
    subject.entry.alteredAt && 'the pipeline was replaced or renamed, and may have loaded otherwise before';
  const sharer = loadersOf(subject.engine, table).find(({ id }) => id !== subject.entry.id);
  const unnamed = counted.get(null)?.[1] ?? 0;

  const checks = Array.from(streams, ([key, own]): Check => {
    const expected = own.reduce((sum, { loaded }) => sum + loaded, 0);
    const [, found = 0, repeats = 0] = counted.get(key) ?? [];
    const source = isTotal ? undefined : [...new Set(own.map((account) => account.name))].join(', ');
    const figures = { name, source, expected, found };
    const judged = (difference: string, excuse: string | false | 0 | undefined): Check =>
      excuse
        ? { ...figures, result: 'NOT CHECKED', detail: `${difference}, but ${excuse}` }
        : { ...figures, result: 'MISMATCH', detail: difference };
    const move = own.map((account) => moved.get(account.name)).find(Boolean);
    const shared = sharer && `pipeline ${pipelineLabel(sharer)} loads the table too`;
    if (found < expected) {
      const isUnnamed = unnamed >= expected - found && `some rows have no ${by.join(' or ')}`;
      return judged(`${plural(expected - found, 'row')} missing`, replaced || isUnnamed);
    }
    if (found > expected) {
      const foreign = isTotal && `they are counted ${how}, and may be another writer's`;
      const left = move && move !== 'SET OFFSETS' && `${move} leaves a file's rows`;
      return judged(`${plural(found - expected, 'row')} more than it loaded`, replaced || shared || left || foreign);
    }
    // Several topics share offsets, and a rewind loads them again.
    if (repeats > 0 && own.length === 1 && !move)
      return judged(`${plural(repeats, 'offset')} repeated, and as many missing`, replaced || shared);
    return { ...figures, result: 'OK' };
  });
  return summed(name, checks, how);
}
