import { Verdict } from '../../../src/core/format.ts';
import { throwsOn } from '../../../src/core/sql-text.ts';
import { firstFault } from '../convert/sql.ts';
import { faultName, type IntoPlan, inputsOf, THROWN, type Value, valueName } from './plan.ts';
import { type StagedInputs, VERDICT } from './stage.ts';

/** The rows that a block's expressions see. */
export interface Relation {
  readonly sql: string;
  /** A record may have more than one. */
  readonly multiplies?: boolean;
  /** After a join, which loses the order: what sorts the rows of one record. */
  readonly order?: readonly string[];
}

const ELEMENT = '"#element"';

/** A value that is computed before the screen, for every record that may load. Neither it nor its fault throws. */
export function ahead(value: Value, { hasDeclined }: StagedInputs): { readonly sql: string; readonly fault: string } {
  const guarded = (sql: string): string =>
    `CASE WHEN ${VERDICT} = ${Verdict.load} THEN ${value.mayThrow ? `TRY(${sql})` : sql} END`;
  const known = value.fault(hasDeclined);
  const thrown = `CASE WHEN ${VERDICT} = ${Verdict.load} AND ${throwsOn(value.sql)} THEN '${THROWN}' END`;
  const fault = firstFault([known && guarded(known), value.mayThrow ? thrown : undefined]);
  return { sql: guarded(value.sql), fault: fault ?? 'CAST(NULL AS VARCHAR)' };
}

/** Gives a row for each element of a record's longest exploded list. */
export function exploded(block: IntoPlan, relation: Relation, staged: StagedInputs): Relation {
  const items = inputsOf(block).flatMap((input) =>
    'exploded' in input ? [{ input, ...ahead(input.exploded, staged) }] : [],
  );
  if (items.length === 0) return relation;
  const lists = items.map(({ input, sql, fault }, index) => `${sql} AS list${index}, ${fault} AS ${faultName(input)}`);
  // Several UNNESTs in one SELECT are zipped, and the shorter are padded with NULL.
  const elements = items.map(
    ({ input }, index) =>
      `unnest(CASE WHEN len(list${index}) > 0 THEN list${index} ELSE [NULL] END) AS ${valueName(input)}`,
  );
  if (relation.order)
    elements.push(`unnest(range(greatest(${items.map((_, index) => `len(list${index})`)}))) AS ${ELEMENT}`);
  return {
    sql: `(SELECT *, ${elements.join(', ')} FROM (SELECT *, ${lists.join(', ')} FROM ${relation.sql}))`,
    multiplies: true,
    order: relation.order && [...relation.order, ELEMENT],
  };
}
