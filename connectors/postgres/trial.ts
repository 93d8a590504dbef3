import { escapeLiteral } from 'pg';
import { isRowFailure } from '../../src/core/errors.ts';
import type { Rejection } from '../../src/core/format.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { NOT_A_REFUSAL, OF_A_PARSER, rejectionKindOf, withDetail } from './failures.ts';
import type { Session } from './session.ts';
import type { Shipment, StagedRows } from './shipment.ts';

export interface Candidate {
  readonly shipment: Shipment;
  readonly staged: StagedRows;
}

/** The first and the last number of some rows. */
export type Range = readonly [number, number];

export interface Refused extends Rejection {
  readonly state: string;
}

interface Refusal {
  readonly number: string;
  readonly state: string;
  readonly message: string;
  readonly detail: string;
  readonly culprit: string | null;
}

/** The server does not say which column a cast or a domain failed for, so each is tried on its own. */
function culpritSearch({ shipment, staged }: Candidate): string[] {
  return shipment.columns
    .filter(({ declared, carrier }) => declared !== carrier.loose.sql)
    .map(
      ({ name, declared }) => `IF "#culprit" = '' AND "#table" = '' AND "#state" ~ '^2[23]|${OF_A_PARSER}' THEN BEGIN
        DECLARE "#value" ${declared} := (SELECT ${quoteName(name)} FROM (${staged.query}) AS staged WHERE ${ROW_NUMBER} = "#from" LIMIT 1); BEGIN END;
        EXCEPTION WHEN OTHERS THEN IF SQLSTATE = "#state" THEN "#culprit" := ${escapeLiteral(name)}; END IF;
      END; END IF;`,
    );
}

/** The statements that insert some rows, and check every constraint after the last. */
function insertions(candidates: readonly Candidate[], where: string): string {
  const inserts = candidates.map(({ shipment, staged }) => `${shipment.insertion(staged, where)};`).join('\n');
  // One of a record's rows may need another, in a later table.
  return candidates.length > 1 ? `SET CONSTRAINTS ALL DEFERRED; ${inserts} SET CONSTRAINTS ALL IMMEDIATE;` : inserts;
}

/**
 * Inserts the rows of each range in order, a group at a time, and halves a group that fails. Groups grow
 * while they succeed, so the statements are a few for each bad row, and none is a round trip.
 */
function trialBody(candidates: readonly Candidate[]): string {
  return `DECLARE "#from" bigint; "#to" bigint; "#last" bigint; "#size" bigint := 64; "#doubted" bigint := -1;
      "#schema" text; "#table" text; "#constraint" text;
    BEGIN
      FOR "#from", "#last" IN SELECT * FROM unnest($1, $2) LOOP
        WHILE "#from" <= "#last" LOOP
          "#to" := CASE WHEN "#doubted" >= "#from" THEN ("#from" + "#doubted") / 2 ELSE least("#from" + "#size" - 1, "#last") END;
          BEGIN
            ${insertions(candidates, `${ROW_NUMBER} BETWEEN "#from" AND "#to"`)}
            IF "#doubted" < "#from" AND "#to" - "#from" + 1 = "#size" THEN "#size" := "#size" * 2; END IF;
            "#from" := "#to" + 1;
          EXCEPTION WHEN OTHERS OR assert_failure THEN
            IF SQLSTATE ~ '${NOT_A_REFUSAL}' AND SQLSTATE !~ '${OF_A_PARSER}' THEN RAISE; END IF;
            IF "#to" > "#from" THEN
              IF "#doubted" < "#from" THEN "#size" := greatest("#size" / 2, 1); END IF;
              "#doubted" := "#to";
              CONTINUE;
            END IF;
            GET STACKED DIAGNOSTICS "#state" = RETURNED_SQLSTATE, "#message" = MESSAGE_TEXT, "#detail" = PG_EXCEPTION_DETAIL,
              "#culprit" = COLUMN_NAME, "#schema" = SCHEMA_NAME, "#table" = TABLE_NAME, "#constraint" = CONSTRAINT_NAME;
            ${candidates.flatMap(culpritSearch).join('\n')}
            IF "#state" ~ '${OF_A_PARSER}' AND "#culprit" = '' THEN RAISE; END IF;
            "#number" := "#from";
            "#where" := ARRAY["#schema", "#table", "#constraint"];
            RETURN NEXT;
            "#from" := "#from" + 1;
            "#doubted" := -1;
          END;
        END LOOP;
      END LOOP;
    END`;
}

/** The columns of the constraint or unique index that a refusal names. */
const CONSTRAINED = `SELECT string_agg(attname, ', ' ORDER BY place) FROM pg_class t
  JOIN pg_namespace n ON n.oid = t.relnamespace AND nspname = "#where"[1] AND t.relname = "#where"[2],
  unnest(coalesce(
    (SELECT conkey FROM pg_constraint WHERE conrelid = t.oid AND conname = "#where"[3]),
    (SELECT indkey::int2[] FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = t.oid AND i.relname = "#where"[3])
  )) WITH ORDINALITY AS key (number, place) JOIN pg_attribute ON attnum = number WHERE attrelid = t.oid`;

/** Comes before any rows are tried. The caller rolls the transaction back. */
export async function prepareTrial(session: Session, candidates: readonly Candidate[]): Promise<void> {
  await session.query(`${candidates.map(({ staged }) => `CREATE INDEX ON ${staged.table} (${ROW_NUMBER});`).join(' ')}
    SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL jit = off; SET CONSTRAINTS ALL IMMEDIATE;
    CREATE FUNCTION pg_temp.penstock_trial(bigint[], bigint[])
    RETURNS TABLE ("#number" bigint, "#state" text, "#message" text, "#detail" text, "#culprit" text, "#where" text[])
    LANGUAGE plpgsql AS ${escapeLiteral(trialBody(candidates))}`);
}

/** Says whether the server takes these rows together, or all where none are named. If so they stay. */
export async function tryTogether(
  session: Session,
  candidates: readonly Candidate[],
  rows?: readonly number[],
): Promise<boolean> {
  const where = rows ? `${ROW_NUMBER} IN (SELECT unnest('{${rows}}'::bigint[]))` : 'true';
  try {
    await session.write(`SAVEPOINT together; ${insertions(candidates, where)}`);
    return true;
  } catch (error) {
    if (!isRowFailure(error)) throw error;
    await session.query('ROLLBACK TO together');
    return false;
  }
}

/** Has the server try staged rows, and gives those that it refuses. The others stay. */
export async function tryRows(session: Session, ranges: readonly Range[]): Promise<Map<number, Refused>> {
  const refusals = await session.query<Refusal>(
    `WITH refused AS MATERIALIZED (SELECT * FROM pg_temp.penstock_trial($1, $2)),
       named AS MATERIALIZED (SELECT "#where", (${CONSTRAINED}) AS columns FROM refused GROUP BY 1)
     SELECT "#number" AS number, "#state" AS state, "#message" AS message, left("#detail", 1000) AS detail,
       coalesce(nullif("#culprit", ''), columns) AS culprit FROM refused JOIN named USING ("#where")`,
    [ranges.map(([first]) => first), ranges.map(([, last]) => last)],
  );
  return new Map(
    refusals.map(({ number, state, message, detail, culprit }) => [
      Number(number),
      { state, kind: rejectionKindOf(state), column: culprit ?? undefined, message: withDetail(message, detail) },
    ]),
  );
}
