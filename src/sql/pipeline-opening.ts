import type { IToken } from 'chevrotain';

const OPENINGS = [
  'CREATE (OR REPLACE )?((?!TABLE|VIEW|SCHEMA|INDEX|MACRO|FUNCTION|TYPE|SEQUENCE|SECRET)\\w+ )?PIPELINE',
  '(CREATE (OR REPLACE )?|DROP )DATABASE',
  '(DROP|ALTER|AUDIT|EXPLAIN|EXPORT|TEST|CLEAR|PROFILE|EXTRACT|REPLAY) PIPELINE',
  'DETACH PIPELINE .*',
  'START (?!TRANSACTION)',
  'STOP',
  'PREVIEW',
  'DIFF PIPELINE',
  'SHOW (CREATE )?PIPELINE(S|_STATUS)?',
];
const OURS = new RegExp(`^(${OPENINGS.join('|')})\\b`);

/** Whether a statement is for `PipelineParser`, and not for the warehouse. */
export function opensPipelineStatement(tokens: readonly IToken[]): boolean {
  const opening = tokens.slice(0, 5).map(({ image }) => image.toUpperCase());
  return OURS.test(opening.join(' '));
}
