import type { Batch } from '../../../src/core/batch.ts';
import { isRowFailure } from '../../../src/core/errors.ts';
import { type Rejection, Verdict } from '../../../src/core/format.ts';
import { ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { throwsOn } from '../../../src/core/sql-text.ts';
import { firstFault, reasonIn } from '../convert/sql.ts';
import { type Extra, type IntoPlan, MISSING, type Output, THROWN, valueName } from './plan.ts';
import { SPAN, type StagedInputs, VERDICT } from './stage.ts';

/** An expression that may reject a row, and the column that it is for. */
interface Check {
  readonly output: Output;
  readonly blamed: Extra['blamed'];
  readonly relation: string;
}

type Finding = [span: number, outcome: string | null, count: number, rejectedRows: number[] | null];

/** DuckDB gives the reason for a thrown error one query at a time, so only this many rows get their own. */
const EXPLAINED_ROWS = 100;

/** Finds, in one pass, the rows that have a fault and the rows that no INTO block wants. */
export async function screen(
  engine: SqlEngine,
  blocks: readonly IntoPlan[],
  relations: readonly string[],
  staged: StagedInputs,
  batch: Batch,
  thorough: boolean,
): Promise<void> {
  const checks: Check[] = [];
  const guarded = ({ value, canTry }: Output, sql: string): string =>
    thorough && value.mayThrow && canTry ? `TRY(${sql})` : sql;

  const faultOf = (
    relation: string,
    output: Output,
    blamed: Check['blamed'],
    isRequired = false,
  ): string | undefined => {
    const { ifPresent } = output.value;
    const value = ifPresent && !staged.hasNull(ifPresent.flag) ? ifPresent.value : output.value;
    const known = value.fault(staged.hasDeclined);
    const direct = value.inputs.find((input) => valueName(input) === value.sql);
    const mayBeNull = isRequired && (!direct || staged.hasNull(direct));
    const isNull = guarded(output, `${value.sql} IS NULL`);
    const fault = firstFault([
      known && guarded(output, known),
      isNull.startsWith('TRY(') ? `CASE WHEN ${throwsOn(value.sql)} THEN '${THROWN}' END` : undefined,
      mayBeNull ? `CASE WHEN ${isNull} THEN '${MISSING}' END` : undefined,
    ]);
    return fault && `'${checks.push({ output, blamed, relation }) - 1}:' || ${fault}`;
  };

  /** NULL for a row that loads, '' for one that none of these blocks wants, or else its fault. */
  const outcomeOf = (relation: string, own: readonly IntoPlan[]): string | undefined => {
    const wants = own.map(({ where }) => where && guarded(where, where.value.sql));
    const faults = own.flatMap(({ where, columns, extras = [] }, index) => {
      const whereFault = where && faultOf(relation, where, { clause: 'WHERE' });
      const columnFault = firstFault([
        ...extras.map((output) => faultOf(relation, output, output.blamed)),
        ...columns.map((output) => faultOf(relation, output, { column: output.column.name }, !output.column.nullable)),
      ]);
      return [whereFault, columnFault && (where ? `CASE WHEN ${wants[index]} THEN ${columnFault} END` : columnFault)];
    });
    const unwanted = wants.includes(undefined)
      ? undefined
      : `CASE WHEN NOT coalesce(${wants.map((want) => `(${want})`).join(' OR ')}, false) THEN '' END`;
    const outcome = firstFault([...faults, unwanted]);
    // CASE keeps the expressions off the rows that are rejected already, wherever the filter ends up.
    return outcome && `CASE WHEN ${VERDICT} = ${Verdict.load} THEN ${outcome} END`;
  };

  const outcomes = Array.from(new Set(relations), (relation) => ({
    relation,
    outcome: outcomeOf(
      relation,
      blocks.filter((_, index) => relations[index] === relation),
    ),
  }));
  batch.unwanted.fill(0);
  if (outcomes.every(({ outcome }) => !outcome)) return;

  const read = [...checks.map(({ output }) => output), ...blocks.flatMap(({ where }) => where ?? [])];
  const isPlain = relations.every((relation) => relation === staged.relation);
  const narrowed = isPlain ? await staged.narrowed(read.flatMap(({ value }) => value.inputs)) : undefined;
  const rows = outcomes
    .map(
      ({ relation, outcome }) =>
        `SELECT ${SPAN}, ${ROW_NUMBER}, ${outcome ?? 'CAST(NULL AS VARCHAR)'} AS outcome FROM ${narrowed?.relation ?? relation}`,
    )
    .join(' UNION ALL ');
  // A record of many rows is rejected if any of them has a fault, and is unwanted if all are.
  const records = isPlain
    ? rows
    : `SELECT ${SPAN}, ${ROW_NUMBER}, coalesce(min(nullif(outcome, '')), CASE WHEN count(outcome) = count(*) THEN '' END) AS outcome
       FROM (${rows}) GROUP BY ALL`;
  const findings = (await engine
    .query(
      `SELECT ${SPAN}, outcome, count(*), list(${ROW_NUMBER}) FILTER (outcome <> '') FROM (${records}) GROUP BY ALL`,
    )
    .finally(() => narrowed?.release())) as Finding[];

  const thrown: { row: number; check: Check }[] = [];
  for (const [span, text, count, rows] of findings) {
    if (text === '') batch.unwanted[span] = count;
    if (!text || !rows) continue;
    const colon = text.indexOf(':');
    const check = checks[Number(text.slice(0, colon))];
    const message = text.slice(colon + 1);
    const rejection = rejectionOf(check, message);
    for (const row of rows) {
      batch.reject(row, rejection);
      if (message === THROWN) thrown.push({ row, check });
    }
  }
  const examples = new Map<Check, Rejection>();
  for (const [index, { row, check }] of thrown.sort((left, right) => left.row - right.row).entries()) {
    const example = index < EXPLAINED_ROWS ? undefined : examples.get(check);
    const reason = example ? '' : await explain(engine, check, row);
    if (!example) examples.set(check, rejectionOf(check, `${THROWN}. On an earlier one the reason was: ${reason}`));
    batch.reject(row, example ?? rejectionOf(check, reason));
  }
}

function rejectionOf({ blamed }: Check, message: string): Rejection {
  const kind = message === MISSING ? 'constraint' : 'value';
  return 'column' in blamed ? { kind, ...blamed, message } : { kind, message: `in ${blamed.clause}: ${message}` };
}

async function explain(engine: SqlEngine, { output: { value }, relation }: Check, row: number): Promise<string> {
  const earlier = value.inputs.flatMap((input) =>
    'exploded' in input ? [input.exploded.sql] : 'joined' in input ? input.joined.keys.map((key) => key.value.sql) : [],
  );
  try {
    await engine.query(`SELECT ${[...earlier, value.sql]} FROM ${relation} WHERE ${ROW_NUMBER} = ${row}`);
    return THROWN;
  } catch (error) {
    if (isRowFailure(error)) return reasonIn(error.message);
    throw error;
  }
}
