import { inputsOf, TOMBSTONE } from '../../operators/transform/select/plan.ts';
import { SelectTransform } from '../../operators/transform/select/select.ts';
import { type Binding, TypedSelectTransform } from '../../operators/transform/select/typed-select.ts';
import type { FileColumn } from '../core/container.ts';
import { isTransient, PenstockError, UnknownName } from '../core/errors.ts';
import { replacing } from '../core/expression.ts';
import type { Path } from '../core/field.ts';
import type { Format } from '../core/format.ts';
import type { JsonObject } from '../core/json.ts';
import { tableLabel } from '../core/target.ts';
import { bindInto } from './bind-into.ts';
import type { Graph } from './graph.ts';
import { Inputs } from './lower/inputs.ts';
import { type Environment, inTurn } from './lower/scope.ts';
import { TypedInputs } from './lower/typed-inputs.ts';
import { expressionsOf, type MatchedBlock } from './match-columns.ts';
import { rescues, takenBy } from './rescued.ts';

/** Lowers INTO blocks: now, or for each schema where a format's files have their own types. */
export async function bindTransform(
  written: readonly MatchedBlock[],
  format: Format,
  options: JsonObject,
  environment: Omit<Environment, 'inputs'>,
): Promise<Pick<Graph, 'transform' | 'metadataKeys' | 'rollup'>> {
  const { engine } = environment;
  const isTyped = format.container?.isTyped;
  const within = (inputs: Inputs): Environment => ({
    ...environment,
    inputs,
    describeTable: searchable(written, environment),
  });
  const merging = written.some(
    ({ keyed, groupBy, onDuplicate, table }) => keyed || groupBy || (onDuplicate && table.connection),
  )
    ? await import('./merging.ts')
    : undefined;
  const unread = isTyped ? new TypedInputs(format, options, []) : new Inputs(format, options);
  const { blocks: matched, rollup } = (await merging?.prepare(written, within(unread))) ?? { blocks: written };
  const lower = (inputs: Inputs) =>
    inTurn(matched, async (block) => {
      const own = { ...within(inputs), taken: takenBy(block) };
      return merging ? merging.bindMerging(block, own) : (await bindInto(block, own)).plan;
    });
  if (!format.container?.isTyped) {
    const blocks = await lower(new Inputs(format, options));
    const keys = blocks
      .flatMap(inputsOf)
      .flatMap((input) =>
        'metadata' in input && (!input.metadata.startsWith('#') || input.metadata === TOMBSTONE)
          ? [input.metadata]
          : [],
      );
    return { transform: new SelectTransform(engine, blocks), metadataKeys: [...new Set(keys)], rollup };
  }

  const bind = async (columns: readonly FileColumn[]): Promise<Binding> => {
    const inputs = new TypedInputs(format, options, columns);
    return { blocks: await lower(inputs), columns: inputs.columns, missing: [...inputs.missing] };
  };
  // With no file at hand, only the names can be checked.
  await bind([]).catch((error: unknown) => {
    if (error instanceof UnknownName || isTransient(error)) throw error;
  });
  return {
    transform: new TypedSelectTransform(engine, format.container, pathsIn(matched), bind),
    metadataKeys: [],
    rollup,
  };
}

/** What a pipeline found in a table that it loads would depend on where batches end. */
function searchable(
  blocks: readonly MatchedBlock[],
  { describeTable }: Pick<Environment, 'describeTable'>,
): Environment['describeTable'] {
  if (!describeTable) return undefined;
  return async (name) => {
    const found = await describeTable(name);
    if (blocks.some(({ table }) => table.database === found.database && tableLabel(table) === tableLabel(found)))
      throw new PenstockError(
        `A pipeline cannot look in ${tableLabel(found)}, which it loads. To read a stored row, use ON DUPLICATE KEY UPDATE.`,
      );
    return found;
  };
}

function pathsIn(blocks: readonly MatchedBlock[]): Path[] {
  const paths = new Map<string, Path>();
  replacing(
    blocks.map(expressionsOf),
    (each) => void ('path' in each && paths.set(JSON.stringify(each.path), each.path)),
  );
  if (rescues(blocks)) paths.set('[]', []);
  return [...paths.values()];
}
