import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import type { Session } from './session.ts';
import { attempt, breakers, type Rule, rulesOf } from './suspects.ts';
import type { Candidate } from './trial.ts';

/** Rows that broke a foreign key, and refer to other rows of their batch. */
export interface Orphans {
  /** Each comes after the rows that it refers to. */
  readonly ordered: readonly number[];
  /** Those that refer to each other in a circle, or to a row in one. */
  readonly circular: readonly number[];
}

/** A query for each of `rows` that lacks its parent in the table, with the number of the one among them that is it. */
function parentSearch(rule: Rule, child: Candidate, parent: Candidate, rows: string): string {
  const [given, keys] = [rule.parts.map((part) => `child.${part}`), rule.keys.map((key) => `parent.${key}`)];
  const only = ({ staged }: Candidate): string =>
    `(SELECT * FROM (${staged.query}) AS staged JOIN given USING (${ROW_NUMBER}))`;
  return `WITH given (${ROW_NUMBER}) AS (SELECT unnest(${rows}))
    SELECT ${ROW_NUMBER}, parent FROM (
      SELECT child.${ROW_NUMBER}, min(parent.${ROW_NUMBER}) AS parent
      FROM ${only(child)} AS child JOIN ${only(parent)} AS parent ON (${given}) = (${keys}) GROUP BY 1
    ) AS pairs WHERE ${ROW_NUMBER} IN (${breakers(rule, child)})`;
}

/** Orders the rows that a foreign key refused, so that they can be tried again after their parents. */
export async function orderOrphans(
  session: Session,
  candidates: readonly Candidate[],
  rows: readonly number[],
): Promise<Orphans> {
  const waiting = new Map(rows.map((row) => [row, 0]));
  const children = new Map(rows.map((row) => [row, [] as number[]]));
  for (const child of candidates) {
    for (const rule of await rulesOf(session, child)) {
      for (const parent of candidates) {
        if (rule.kind !== 'reference' || rule.referenced !== parent.shipment.table.oid) continue;
        for (const [row, needed] of await attempt(
          session,
          parentSearch(rule, child, parent, `'{${rows}}'::bigint[]`),
        )) {
          if (row === needed) continue;
          waiting.set(row, (waiting.get(row) ?? 0) + 1);
          children.get(needed)?.push(row);
        }
      }
    }
  }
  const ordered = rows.filter((row) => waiting.get(row) === 0);
  for (const row of ordered) {
    for (const child of children.get(row) ?? []) {
      const left = (waiting.get(child) as number) - 1;
      waiting.set(child, left);
      if (left === 0) ordered.push(child);
    }
  }
  return { ordered, circular: rows.filter((row) => waiting.get(row) !== 0) };
}
