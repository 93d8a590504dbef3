import type { Unchanged } from '../../../src/core/transform.ts';
import { type Input, type IntoPlan, inputsOf, joinsOf, valueName } from './plan.ts';
import type { StagedInputs } from './stage.ts';

/** The fields come first in `inputs`. One with a declined value needs SQL, for the strict conversion. */
export function unchangedBy(block: IntoPlan, inputs: readonly Input[], staged: StagedInputs): Unchanged {
  const whole = new Map(
    inputs.flatMap((input, index) =>
      'field' in input && !staged.hasDeclined(input) ? [[valueName(input), index]] : [],
    ),
  );
  return {
    fields: block.columns.map(({ value }) => whole.get(value.sql)),
    hasEveryRecord:
      !block.where && joinsOf(block).length === 0 && !inputsOf(block).some((input) => 'exploded' in input),
  };
}
