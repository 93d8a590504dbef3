import { PenstockError } from '../core/errors.ts';
import type { Target } from '../core/target.ts';
import type { Graph } from './graph.ts';

/**
 * The source that the catalog gives a pipeline that is made in code. Such a definition says only what it
 * reads and loads. Its graph is known while the program that made it holds the data directory.
 */
export const PROGRAM = 'program';

type Program = () => Promise<Graph>;

/** By a database's target, and then by a pipeline's name in lower case. */
const programs = new WeakMap<Target, Map<string, Program | undefined>>();

/** Gives the program that it takes the place of. */
export function attachProgram(name: string, target: Target, program: Program | undefined): Program | undefined {
  const attached = programs.get(target) ?? new Map<string, Program | undefined>();
  const before = attached.get(name.toLowerCase());
  programs.set(target, attached.set(name.toLowerCase(), program));
  return before;
}

export function planProgram(name: string, target: Target): Promise<Graph> {
  const program = programs.get(target)?.get(name.toLowerCase());
  if (program) return program();
  throw new PenstockError(
    `Pipeline ${name} is defined in a program's code, which this process does not have. Run that program, and it resumes.`,
  );
}
