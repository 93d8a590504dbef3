import type { Batch } from '../../../src/core/batch.ts';
import { isNested } from '../../../src/core/column-type.ts';
import { storageOf } from '../../../src/core/field.ts';
import type { Unchanged } from '../../../src/core/gather.ts';
import { type Input, type IntoPlan, inputsOf, joinsOf, valueName } from './plan.ts';
import type { StagedInputs } from './stage.ts';

/** The fields come first in `inputs`. One with a declined value needs SQL, for the strict conversion. */
export function unchangedBy(block: IntoPlan, inputs: readonly Input[], staged: StagedInputs, batch: Batch): Unchanged {
  const whole = new Map(
    inputs.flatMap((input, field) =>
      'field' in input && !isNested(input.type) && !staged.hasDeclined(input)
        ? [[`${valueName(input)} ${input.type.sql}`, { field, storage: storageOf(input.field.type) }]]
        : [],
    ),
  );
  return {
    batch,
    fields: block.columns.map(({ value, column }) => whole.get(`${value.sql} ${column.type.sql}`)),
    hasEveryRecord:
      !block.where && joinsOf(block).length === 0 && !inputsOf(block).some((input) => 'exploded' in input),
  };
}
