import type { Batch } from '../../../src/core/batch.ts';
import type { Field } from '../../../src/core/field.ts';
import { Verdict } from '../../../src/core/format.ts';
import { ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { quoteName } from '../../../src/core/sql-text.ts';
import type { Table, TableRows } from '../../../src/core/target.ts';
import type { StagedBatch, Transform } from '../../../src/core/transform.ts';
import { relationOf } from './explode.ts';
import { type Input, type IntoPlan, inputsOf } from './plan.ts';
import { screen } from './screen.ts';
import { type StagedInputs, stageInputs, VERDICT } from './stage.ts';

/** A pipeline's INTO blocks, run by the SQL engine over a staged batch. */
export class SelectTransform implements Transform {
  readonly fields: readonly Field[];
  private readonly engine: SqlEngine;
  private readonly blocks: readonly IntoPlan[];
  private readonly inputs: readonly Input[];

  constructor(engine: SqlEngine, blocks: readonly IntoPlan[]) {
    const used = [...new Set(blocks.flatMap(inputsOf))];
    const read = used.filter((input) => 'field' in input);
    this.engine = engine;
    this.blocks = blocks;
    this.inputs = [...read, ...used.filter((input) => 'metadata' in input)];
    this.fields = read.map(({ field }) => field);
  }

  async stage(batch: Batch, takes = (_: Table) => true): Promise<StagedBatch> {
    return selectFrom(
      this.engine,
      this.blocks.filter(({ table }) => takes(table)),
      await stageInputs(this.engine, this.inputs, batch),
      batch,
    );
  }
}

export function selectFrom(
  engine: SqlEngine,
  blocks: readonly IntoPlan[],
  staged: StagedInputs,
  batch: Batch,
): StagedBatch {
  return {
    rows: blocks.map((block) => rowsOf(block, relationOf(block, staged))),
    screen: (thorough) => screen(engine, blocks, staged, batch, thorough),
    release: () => staged.release(),
  };
}

function rowsOf({ table, columns, where, onDuplicate }: IntoPlan, relation: string): TableRows {
  const items = columns.map(({ value, column }) => `${value.sql} AS ${quoteName(column.name)}`);
  const loads = `${VERDICT} = ${Verdict.load}`;
  const filter = where ? `CASE WHEN ${loads} THEN ${where.value.sql} END` : loads;
  return {
    table,
    columns: columns.map(({ column }) => column.name),
    query: `SELECT ${[ROW_NUMBER, ...items].join(', ')} FROM ${relation} WHERE ${filter}`,
    onDuplicate,
  };
}
