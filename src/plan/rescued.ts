import { StatementError } from '../core/errors.ts';
import { type Expression, finding } from '../core/expression.ts';
import type { PathStep } from '../core/field.ts';
import { expressionsOf, type MatchedBlock } from './match-columns.ts';

function isRescued(expression: Expression): boolean {
  const key = expression.kind === 'call' && expression.name === 'metadata' ? expression.args[0]?.value : undefined;
  return key?.kind === 'text' && key.value.toLowerCase() === 'rescued';
}

/** Whether any of these has `METADATA('rescued')`. */
export function rescues(blocks: readonly MatchedBlock[]): boolean {
  return finding(blocks.map(expressionsOf), isRescued).length > 0;
}

/** Refuses ON NEW FIELD ADD COLUMN where a new field has no one place to go. */
export function checkGrowing(blocks: readonly MatchedBlock[]): void {
  const [{ table, at }] = blocks;
  const problem =
    (blocks.length > 1 && 'is for a pipeline with one INTO') ||
    (!table.keys && 'is for a table in the warehouse or in PostgreSQL') ||
    (rescues(blocks) && "leaves nothing new for METADATA('rescued'). Choose one of them");
  if (problem) throw new StatementError(`ON NEW FIELD ADD COLUMN ${problem}.`, at);
}

/** The fields that a block's columns use whole. One that gives only a member has more to lose. */
export function takenBy({ assignments }: MatchedBlock): PathStep[] {
  const expressions = assignments.flatMap(({ column, expression }) => (column ? [expression] : []));
  return finding(expressions, ({ kind }) => kind === 'selector').flatMap((selector) => {
    const [step, ...rest] = 'path' in selector ? selector.path : [];
    return step && rest.every(({ kind }) => kind === 'each') ? [step] : [];
  });
}
