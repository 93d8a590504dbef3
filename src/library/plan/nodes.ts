import type { Step } from '../../../operators/transform/user/call.ts';
import { PenstockError } from '../../core/errors.ts';
import type { Format } from '../../core/format.ts';
import type { JsonObject } from '../../core/json.ts';
import type { SourceDefinition } from '../../core/source.ts';
import type { IntoOptions } from '../api/flows.ts';

// A graph as it is written in code. Each node names those before it, so one that several name is a fan-out.

export interface Configured<Definition> {
  readonly definition: Definition;
  readonly options: JsonObject;
}

export interface Extract {
  readonly kind: 'extract';
  readonly source: Configured<SourceDefinition>;
  readonly format: Configured<Format> & { readonly name: string };
}

export type SqlStage =
  | { readonly kind: 'select'; readonly columns: Readonly<Record<string, string>> }
  | { readonly kind: 'where'; readonly condition: string };

/** Where rows leave SQL: for a function, for a table, or for the program to look at. */
export type Exit =
  | { readonly kind: 'call'; readonly step: Step }
  | { readonly kind: 'into'; readonly table: string; readonly options: IntoOptions }
  | { readonly kind: 'collect' };

export type Stage = (SqlStage | Exit) & { readonly input: Node };
export type Node = Extract | Stage | { readonly kind: 'merge'; readonly inputs: Readonly<Record<string, Node>> };

/** One source, and the stages on each way from it to an output. */
export interface Branch {
  /** Its name in a merge, which its streams are known under. Empty where there is no merge. */
  readonly key: string;
  readonly extract: Extract;
  readonly ways: Stage[][];
}

export function branchesOf(outputs: readonly Node[]): Branch[] {
  const branches = new Map<string, Branch>();
  const walk = (node: Node, keys: readonly string[], way: Stage[]): void => {
    if (node.kind === 'merge') for (const [key, input] of Object.entries(node.inputs)) walk(input, [...keys, key], way);
    else if (node.kind !== 'extract') walk(node.input, keys, [node, ...way]);
    else {
      const key = keys.join('.');
      const branch = branches.get(key) ?? { key, extract: node, ways: [] };
      branch.ways.push(way);
      branches.set(key, branch);
      if (branch.extract !== node || (branches.size > 1 && branches.has('')))
        throw new PenstockError(
          'The outputs of a pipeline must come from one extract(), or from one merge(). Give the others pipelines of their own.',
        );
    }
  };
  for (const output of outputs) walk(output, [], []);
  return [...branches.values()].sort((left, right) => (left.key < right.key ? -1 : 1));
}
