import type { Batch } from '../../../src/core/batch.ts';
import { isRowFailure } from '../../../src/core/errors.ts';
import { Verdict } from '../../../src/core/format.ts';
import { ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { firstFault } from '../convert/sql.ts';
import { type IntoPlan, type Output, valueName } from './plan.ts';
import { SPAN, type StagedInputs, VERDICT } from './stage.ts';

/** An expression that may reject a row, and the column that it is for. */
interface Check {
  readonly output: Output;
  readonly column?: string;
}

type Finding = [span: number, row: number | null, fault: string | null, rows: number];

/** DuckDB gives the reason for a thrown error one query at a time, so only this many rows get it. */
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
    `SELECT ${SPAN}, CASE WHEN outcome <> '' THEN ${ROW_NUMBER} END, outcome, count(*)
     FROM (SELECT ${SPAN}, ${ROW_NUMBER}, ${outcome} AS outcome FROM ${staged.relation}) GROUP BY ALL`,
  )) as Finding[];

  let explained = 0;
  for (const [span, row, text, rows] of findings.sort((left, right) => (left[1] ?? 0) - (right[1] ?? 0))) {
    if (text === null) continue;
    if (row === null) {
      batch.unwanted[span] = rows;
      continue;
    }
    const colon = text.indexOf(':');
    const { output, column } = checks[Number(text.slice(0, colon))];
    let message = text.slice(colon + 1);
    if (message === THROWN && explained++ < EXPLAINED_ROWS) message = await explain(engine, staged, output, row);
    batch.reject(row, { column, message: column === undefined ? `in WHERE: ${message}` : message });
  }
}

async function explain(engine: SqlEngine, staged: StagedInputs, { value }: Output, row: number): Promise<string> {
  try {
    await engine.query(`SELECT ${value.sql} FROM ${staged.relation} WHERE ${ROW_NUMBER} = ${row}`);
    return THROWN;
  } catch (error) {
    if (isRowFailure(error)) return error.message;
    throw error;
  }
}
