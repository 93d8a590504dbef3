import type { IToken } from 'chevrotain';

const OURS =
  /^(CREATE (OR REPLACE )?((?!TABLE|VIEW|SCHEMA|INDEX|MACRO|FUNCTION|TYPE|SEQUENCE|SECRET)\w+ )?PIPELINE|(DROP|ALTER) PIPELINE|START (?!TRANSACTION)|STOP|PREVIEW|SHOW PIPELINE(S|_STATUS)?)\b/;

/** Whether a statement is for `PipelineParser`, and not for the warehouse. */
export function opensPipelineStatement(tokens: readonly IToken[]): boolean {
  const opening = tokens.slice(0, 5).map(({ image }) => image.toUpperCase());
  return OURS.test(opening.join(' '));
}
