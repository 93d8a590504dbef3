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

/** The fields that a block's columns use whole. One that gives only a member has more to lose. */
export function takenBy({ assignments }: MatchedBlock): PathStep[] {
  const expressions = assignments.flatMap(({ column, expression }) => (column ? [expression] : []));
  return finding(expressions, ({ kind }) => kind === 'selector').flatMap((selector) => {
    const [step, ...rest] = 'path' in selector ? selector.path : [];
    return step && rest.every(({ kind }) => kind === 'each') ? [step] : [];
  });
}
