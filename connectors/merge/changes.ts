import { Failure } from '../../src/core/errors.ts';
import type { Rejection } from '../../src/core/format.ts';
import { RefusedRows } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { FAULT, rejectionFor } from './fold.ts';
import { DEPTH } from './sequence.ts';
import { type Changes, CLEARS, EFFECT, type Effect, KEY, NET, ORDER, type Site, type Violation } from './store.ts';

/** Each pass names one of a key's refused updates, so for a key with more changes, halving the batch is quicker. */
const SHALLOW = 32;

const NETS = ['insert', 'replace', 'update'] as const;

type Summary = Pick<Changes, 'netEffects' | 'depth' | 'isOneRecord' | 'hasFaults'> & { readonly onlyInserts: boolean };

export interface Writing extends Pick<Changes, 'query' | 'key' | 'columns' | 'updated'> {
  /** Each change is all that one record does, so rejecting that record changes no other key. */
  readonly isOneForOne: boolean;
  /** A change may stand for several records, of which it has the first and the last. */
  readonly lastRow?: string;
}

/** `EFFECT`, `NET` and `CLEARS` for a key's only change, which updates its row or else inserts one. */
export function upserting(exists: string): string {
  const effect = `CASE WHEN ${exists} THEN 'update' ELSE 'insert' END`;
  return `${effect} AS ${EFFECT}, ${effect} AS ${NET}, false AS ${CLEARS}`;
}

export async function summaryOf({ scratch }: Site, { query, lastRow = ROW_NUMBER }: Writing): Promise<Summary> {
  const [[depth, isOneRecord, hasFaults, deletes, clears, ...nets]] = (await scratch.engine.query(
    `SELECT coalesce(max(${DEPTH}), 0), min(${ROW_NUMBER}) = max(${lastRow}), count(${FAULT}) > 0, count(${NET}) < count(*),
      bool_or(${CLEARS}), ${NETS.map((net) => `bool_or(${NET} = '${net}')`)} FROM (${query})`,
  )) as [number, ...boolean[]][];
  const netEffects = [...NETS.filter((_, index) => nets[index]), ...(clears ? (['delete'] as const) : [])];
  const onlyInserts = depth === 1 && !deletes && `${netEffects}` === 'insert';
  return { netEffects, depth, isOneRecord, hasFaults, onlyInserts };
}

/**
 * Checks and writes changes, whose query also has `DEPTH` and `FAULT`, and says whether all were inserts of different keys.
 * Where some cannot be made, it names the rows that are to blame whatever becomes of the others.
 */
export async function writeChanges(site: Site, writing: Writing, summary?: Summary): Promise<boolean> {
  const changes = { ...writing, ...(summary ?? (await summaryOf(site, writing))) };
  if (changes.depth === 0) return false;
  const foreseen = await site.table.check(changes);
  const violations = changes.hasFaults || foreseen.length > 0 ? foreseen : await site.table.write(changes);
  if (changes.hasFaults || violations.length > 0) throw await refusal(site, changes, violations);
  return changes.onlyInserts;
}

type Suspect = [order: number, row: number | null, key: number, effect: Effect, depth: number, fault: string | null];

async function refusal(
  { scratch }: Site,
  { query, isOneForOne, isOneRecord, lastRow = ROW_NUMBER }: Writing & Pick<Changes, 'isOneRecord'>,
  violations: readonly Violation[],
): Promise<Failure> {
  const broken = new Map(violations.map(({ order, rejection }) => [order, rejection]));
  const suspects = (await scratch.engine.query(
    `SELECT ${ORDER}, CASE WHEN ${ROW_NUMBER} = ${lastRow} THEN ${ROW_NUMBER} END, ${KEY}, ${EFFECT}, ${DEPTH}, ${FAULT} FROM (${query})
     WHERE ${FAULT} IS NOT NULL OR ${ORDER} IN (SELECT unnest(CAST('[${[...broken.keys()]}]' AS BIGINT[]))) ORDER BY 1`,
  )) as Suspect[];
  const named = new Map<number, Rejection>();
  /** Keys whose later states rest on a change that will not be made. */
  const tainted = new Set<number>();
  let message = '';
  for (const [order, row, key, effect, depth, fault] of suspects) {
    const rejection: Rejection = fault ? rejectionFor(fault) : (broken.get(order) as Rejection);
    const followsFromSound = isOneForOne && !tainted.has(key) && (fault !== null || depth <= SHALLOW);
    // An insert that follows a delete becomes an update or a skip if that delete's record is rejected.
    const isWhole = effect === 'replace' || (effect !== 'update' && depth === 1);
    const standsAlone = !fault && isWhole && rejection.kind !== 'duplicate';
    if (row !== null && !named.has(row) && (isOneRecord || standsAlone || followsFromSound)) named.set(row, rejection);
    if (!fault) tainted.add(key);
    message ||= rejection.message;
  }
  return named.size > 0 ? new RefusedRows(named) : new Failure('row', message);
}
