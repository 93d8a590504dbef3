import type { Batch } from '../../../src/core/batch.ts';
import type { Field } from '../../../src/core/field.ts';
import { Verdict } from '../../../src/core/format.ts';
import type { SqlEngine } from '../../../src/core/sql-engine.ts';
import type { Table } from '../../../src/core/target.ts';
import type { StagedBatch, Transform } from '../../../src/core/transform.ts';
import type { Vector } from '../../../src/core/vector.ts';
import { exploded, type Relation } from './explode.ts';
import { type Input, type IntoPlan, inputsOf, joinsOf, TOMBSTONE } from './plan.ts';
import { rowsOf } from './rows.ts';
import { screen } from './screen.ts';
import { type StagedInputs, stageInputs } from './stage.ts';
import { unchangedBy } from './unchanged.ts';

/** A pipeline's INTO blocks, run by the SQL engine over a staged batch. */
export class SelectTransform implements Transform {
  readonly fields: readonly Field[];
  readonly takesTombstones: boolean;
  private readonly engine: SqlEngine;
  private readonly blocks: readonly IntoPlan[];
  private readonly inputs: readonly Input[];

  constructor(engine: SqlEngine, blocks: readonly IntoPlan[]) {
    const used = [...new Set(blocks.flatMap(inputsOf))];
    const read = used.filter((input) => 'field' in input);
    this.engine = engine;
    this.blocks = blocks;
    this.inputs = [...read, ...used.filter((input) => 'metadata' in input)];
    this.takesTombstones = used.some((input) => 'metadata' in input && input.metadata === TOMBSTONE);
    this.fields = read.map(({ field }) => field);
  }

  async stage(batch: Batch, takes = (_: Table) => true): Promise<StagedBatch> {
    if (this.takesTombstones) takeTombstones(batch);
    const blocks = this.blocks.filter(({ table }) => takes(table));
    const staged = await stageInputs(this.engine, this.inputs, batch);
    const selected = await selectFrom(this.engine, blocks, staged, batch);
    const rows = selected.rows.map((each, index) =>
      each.merge ? each : { ...each, unchanged: unchangedBy(blocks[index], this.inputs, staged, batch) },
    );
    return { ...selected, rows };
  }
}

/** The extractor has filtered the batch's tombstones, and they are to load after all. */
function takeTombstones({ spans, verdicts, firstRows }: Batch): void {
  spans.forEach(({ part, from, to }, span) => {
    const hasValue = from < to ? (part.metadata(TOMBSTONE) as Vector).nulls : undefined;
    for (let row = from, at = firstRows[span]; row < to; row++, at++)
      if (verdicts[at] === Verdict.filtered && !hasValue?.[row]) verdicts[at] = Verdict.load;
  });
}

/** It releases `staged` if it fails. */
export async function selectFrom(
  engine: SqlEngine,
  blocks: readonly IntoPlan[],
  staged: StagedInputs,
  batch: Batch,
): Promise<StagedBatch> {
  const joins = blocks.some((block) => joinsOf(block).length > 0)
    ? new (await import('../lookup/joins.ts')).Joins(engine, staged, blocks)
    : undefined;
  const release = (): void => {
    staged.release();
    joins?.release();
  };
  const relations: Relation[] = [];
  try {
    for (const block of blocks)
      relations.push((await joins?.relationOf(block)) ?? exploded(block, { sql: staged.relation }, staged));
  } catch (error) {
    release();
    throw error;
  }
  const texts = relations.map(({ sql }) => sql);
  return {
    rows: blocks.map((block, index) => rowsOf(block, relations[index])),
    screen: (thorough) => screen(engine, blocks, texts, staged, batch, thorough),
    release,
  };
}
