import { inputsOf } from '../../operators/transform/select/plan.ts';
import { SelectTransform } from '../../operators/transform/select/select.ts';
import { type Binding, TypedSelectTransform } from '../../operators/transform/select/typed-select.ts';
import type { FileColumn } from '../core/container.ts';
import { isTransient, UnknownName } from '../core/errors.ts';
import { replacing } from '../core/expression.ts';
import type { Path } from '../core/field.ts';
import type { Format } from '../core/format.ts';
import type { JsonObject } from '../core/json.ts';
import { bindInto } from './bind-into.ts';
import type { Graph } from './graph.ts';
import { Inputs } from './lower/inputs.ts';
import { type Environment, inTurn } from './lower/scope.ts';
import { TypedInputs } from './lower/typed-inputs.ts';
import type { MatchedBlock } from './match-columns.ts';

/** Lowers INTO blocks: now, or for each schema where a format's files have their own types. */
export async function bindTransform(
  matched: readonly MatchedBlock[],
  format: Format,
  options: JsonObject,
  environment: Omit<Environment, 'inputs'>,
): Promise<Pick<Graph, 'transform' | 'metadataKeys'>> {
  const { engine } = environment;
  const lower = (inputs: Inputs) => inTurn(matched, (block) => bindInto(block, { ...environment, inputs }));
  if (!format.container?.isTyped) {
    const blocks = await lower(new Inputs(format, options));
    const keys = blocks
      .flatMap(inputsOf)
      .flatMap((input) => ('metadata' in input && !input.metadata.startsWith('#') ? [input.metadata] : []));
    return { transform: new SelectTransform(engine, blocks), metadataKeys: [...new Set(keys)] };
  }

  const bind = async (columns: readonly FileColumn[]): Promise<Binding> => {
    const inputs = new TypedInputs(format, options, columns);
    return { blocks: await lower(inputs), columns: inputs.columns, missing: [...inputs.missing] };
  };
  // With no file at hand, only the names can be checked.
  await bind([]).catch((error: unknown) => {
    if (error instanceof UnknownName || isTransient(error)) throw error;
  });
  return { transform: new TypedSelectTransform(engine, format.container, pathsIn(matched), bind), metadataKeys: [] };
}

function pathsIn(blocks: readonly MatchedBlock[]): Path[] {
  const paths = new Map<string, Path>();
  const expressions = blocks.map(({ assignments, where }) => [where, assignments.map(({ expression }) => expression)]);
  replacing(expressions, (each) => void ('path' in each && paths.set(JSON.stringify(each.path), each.path)));
  return [...paths.values()];
}
