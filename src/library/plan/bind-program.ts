import { PenstockError } from '../../core/errors.ts';
import type { Source } from '../../core/source.ts';
import { type PipelineName, tableLabel } from '../../core/target.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Graph } from '../../plan/graph.ts';
import { inTurn } from '../../plan/lower/scope.ts';
import { endingOf } from '../../plan/plan.ts';
import type { ComposedGraph } from '../../runtime/flow.ts';
import type { PipelineMode } from '../../sql/statement.ts';
import { mergedFlow, mergedSource } from '../run/merge.ts';
import { ProgramTransform } from '../run/program-transform.ts';
import { type Binder, type BoundBranch, bindBranch, componentOf } from './bind-branch.ts';
import type { Branch } from './nodes.ts';
import { Texts } from './texts.ts';

export interface Written extends PipelineName {
  readonly branches: readonly Branch[];
  readonly directory: string;
  readonly mode?: PipelineMode;
}

export interface Program {
  readonly graph: Graph;
  /** The fingerprint of each source, by its key. */
  readonly sources: ReadonlyMap<string, Source['fingerprint']>;
}

/** Binds a graph that is written in code to its tables as they are now. */
export async function bindProgram(engine: Engine, written: Written): Promise<Program> {
  const { branches } = written;
  if (branches.length === 0) throw new PenstockError('A pipeline needs an output, which into() gives.');
  const texts = new Texts(engine.parser);
  const ends = branches.some(({ extract: { source } }) =>
    endingOf(componentOf(source.definition.name, source.options), source.definition),
  );
  const mode = written.mode ?? (ends ? 'batch' : 'continuous');
  const binder = {
    ...written,
    mode,
    texts,
    engine: engine.warehouse.within(written.database),
    target: engine.targetOf(written.database),
  };
  const bound = await inTurn(branches, (branch) => bindBranch(branch, binder)).catch((error: unknown) => {
    throw texts.explain(error);
  });
  const [{ key, root }] = bound;
  const sources = new Map(bound.map(({ key, root }) => [key, root.source.fingerprint]));
  // With one source and no function, it is the very graph that SQL builds.
  return { sources, graph: key === '' && root.readers.length === 0 ? root : composed(bound, binder) };
}

function composed(branches: readonly BoundBranch[], { engine }: Pick<Binder, 'engine'>): ComposedGraph {
  const [{ key, root }] = branches;
  const segments = branches.flatMap((branch) => branch.segments);
  const rollups = segments.flatMap(({ rollup }) => rollup ?? []);
  branches.forEach(checkMerges);
  return {
    ...root,
    rollup: rollups.length > 0 ? { additions: rollups.flatMap(({ additions }) => additions) } : undefined,
    source: key === '' ? root.source : mergedSource(branches),
    hasPartitions: branches.every((branch) => branch.root.hasPartitions),
    transform: new ProgramTransform(engine, branches),
    tables: segments.flatMap(({ tables, blocks }) => tables.slice(0, blocks.length)),
    columns: segments.flatMap(({ columns, blocks }) => columns.slice(0, blocks.length)),
    flow: (resources, account, settings) => mergedFlow(branches, { engine, resources, account, settings }),
  };
}

/** Blocks that change a table's rows are checked against each other only where they are bound together. */
function checkMerges({ segments }: BoundBranch): void {
  const loaded = segments.map(({ tables, blocks }) => tables.slice(0, blocks.length).map(tableLabel));
  segments.forEach(({ blocks }, segment) => {
    blocks.forEach(({ keyed, groupBy, where }, index) => {
      const label = loaded[segment][index];
      if ((keyed || groupBy) && loaded.filter((labels) => labels.includes(label)).length > 1)
        throw new PenstockError(
          `All the rows that change ${label} must come from the same function, or all from none.`,
        );
      // Its query does not say which records it took, so they could not be counted.
      if (groupBy && where)
        throw new PenstockError(
          `In a graph with a function or a merge, choose the rows to roll up into ${label} with filter(), and not where().`,
        );
    });
  });
}
