import type { Batch } from '../../../src/core/batch.ts';
import { isRowFailure } from '../../../src/core/errors.ts';
import { type Rejection, Verdict } from '../../../src/core/format.ts';
import { ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { firstFault, reasonIn } from '../convert/sql.ts';
import { type IntoPlan, type Output, valueName } from './plan.ts';
import { SPAN, type StagedInputs, VERDICT } from './stage.ts';

/** An expression that may reject a row, and the column that it is for. */
interface Check {
  readonly output: Output;
  readonly column?: string;
}

type Finding = [span: number, outcome: string | null, count: number, rejectedRows: number[] | null];

/** DuckDB gives the reason for a thrown error one query at a time, so only this many rows get their own. */
const EXPLAINED_ROWS = 100;
const THROWN = 'the expression fails on this record';

/** Finds, in one pass, the rows that have a fault and the rows that no INTO block wants. */
export async function screen(
  engine: SqlEngine,
  blocks: readonly IntoPlan[],
  staged: StagedInputs,
  batch: Batch,
  thorough: boolean,
): Promise<void> {
  const checks: Check[] = [];
  const guarded = ({ value, canTry }: Output, sql: string): string =>
    thorough && value.mayThrow && canTry ? `TRY(${sql})` : sql;

  const faultOf = (output: Output, column?: string, isRequired = false): string | undefined => {
    const { value } = output;
    const known = value.fault(staged.hasDeclined);
    const direct = value.inputs.find((input) => valueName(input) === value.sql);
    const mayBeNull = isRequired && (!direct || staged.hasNull(direct));
    const isNull = guarded(output, `${value.sql} IS NULL`);
    const fault = firstFault([
      known && guarded(output, known),
      isNull.startsWith('TRY(') ? `CASE WHEN ${isNull} IS NULL THEN '${THROWN}' END` : undefined,
      mayBeNull ? `CASE WHEN ${isNull} THEN 'the value is missing, and the column is NOT NULL' END` : undefined,
    ]);
    return fault && `'${checks.push({ output, column }) - 1}:' || ${fault}`;
  };

  const wants = blocks.map(({ where }) => where && guarded(where, where.value.sql));
  const fault = firstFault(
    blocks.flatMap(({ where, columns }, index) => {
      const whereFault = where && faultOf(where);
      const columnFault = firstFault(
        columns.map((output) => faultOf(output, output.column.name, !output.column.nullable)),
      );
      return [whereFault, columnFault && (where ? `CASE WHEN ${wants[index]} THEN ${columnFault} END` : columnFault)];
    }),
  );
  const wanted = wants.includes(undefined)
    ? undefined
    : `coalesce(${wants.map((want) => `(${want})`).join(' OR ')}, false)`;
  batch.unwanted.fill(0);
  if (!fault && !wanted) return;

  // CASE keeps the expressions off the rows that are rejected already, wherever the filter ends up.
  const outcome = `CASE WHEN ${VERDICT} = ${Verdict.load} THEN ${firstFault([fault, wanted && `CASE WHEN NOT ${wanted} THEN '' END`])} END`;
  const findings = (await engine.query(
    `SELECT ${SPAN}, outcome, count(*), list(${ROW_NUMBER}) FILTER (outcome <> '')
     FROM (SELECT ${SPAN}, ${ROW_NUMBER}, ${outcome} AS outcome FROM ${staged.relation}) GROUP BY ALL`,
  )) as Finding[];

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
    const reason = example ? '' : await explain(engine, staged, check.output, row);
    if (!example) examples.set(check, rejectionOf(check, `${THROWN}. On an earlier one the reason was: ${reason}`));
    batch.reject(row, example ?? rejectionOf(check, reason));
  }
}

function rejectionOf({ column }: Check, message: string): Rejection {
  return { column, message: column === undefined ? `in WHERE: ${message}` : message };
}

async function explain(engine: SqlEngine, staged: StagedInputs, { value }: Output, row: number): Promise<string> {
  try {
    await engine.query(`SELECT ${value.sql} FROM ${staged.relation} WHERE ${ROW_NUMBER} = ${row}`);
    return THROWN;
  } catch (error) {
    if (isRowFailure(error)) return reasonIn(error.message);
    throw error;
  }
}
