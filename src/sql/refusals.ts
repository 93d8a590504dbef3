import type { IToken } from 'chevrotain';
import { StatementError } from '../core/errors.ts';
import { locationOf } from './tokens.ts';

const REDEFINE = 'Change the definition with CREATE OR REPLACE PIPELINE, which keeps the position.';

/** Vendors' words that would change results, and what to do without each. */
const ADVICE = {
  TRANSACTIONAL: "A pipeline's rows show as each batch commits. To load all or nothing, use COPY INTO.",
  'MONITOR SQS': 'Use MONITOR KAFKA, or leave it out: a CONTINUOUS pipeline finds new files by itself.',
  LOOKUP: "Load its rows into a table of the warehouse, and name that in LOOKUP('table', …) or LEFT JOIN.",
  'PIPELINE FUNCTION': 'Write the function in SQL, with CREATE MACRO.',
  'CREATE INFERRED PIPELINE': 'Create the table, and then the pipeline.',
  'CREATE OR REPLACE DATABASE': 'Use DROP DATABASE, and then CREATE DATABASE.',
  'LIMIT n BATCHES': 'Batches have no fixed size here. Leave it out, or look at some rows with TEST PIPELINE.',
  'DETACH PIPELINE': 'Use STOP PIPELINE.',
  'EXTRACT PIPELINE': 'TEST PIPELINE shows what would be loaded.',
  'PROFILE PIPELINE': 'See sys.pipeline_metrics.',
  'ALTER PIPELINE … DROP PARTITION': 'Move in a partition with SET OFFSETS.',
  'ALTER PIPELINE … DROP ORPHAN FILES': 'Forget a file with DROP FILE.',
} as const;

export type Refused = keyof typeof ADVICE;

export function isRefused(words: string): words is Refused {
  return Object.hasOwn(ADVICE, words);
}

export function refuse(words: Refused, token: IToken): never {
  throw new StatementError(`${words} is not supported. ${ADVICE[words]}`, locationOf(token));
}

/** For any other change to a definition. */
export function refuseAlteration(words: string, token: IToken): never {
  const forms = 'It takes RENAME TO, SET OFFSETS, SET ERROR RETENTION, DROP FILE and RETRACT FILE.';
  throw new StatementError(`ALTER PIPELINE … ${words} is not supported. ${forms} ${REDEFINE}`, locationOf(token));
}

/** Refuses a statement by its first words. */
export function refuseOpening(tokens: readonly IToken[]): void {
  const opening = tokens.slice(0, 7).map(({ image }) => image.toUpperCase());
  const text = opening.join(' ');
  if (/^CREATE (OR REPLACE )?TRANSACTIONAL /.test(text))
    refuse('TRANSACTIONAL', tokens[opening.indexOf('TRANSACTIONAL')]);
  if (/^(CREATE|CREATE OR REPLACE|DROP) PIPELINE FUNCTION (?!SOURCE\b|[,.])/.test(text))
    refuse('PIPELINE FUNCTION', tokens[opening.indexOf('PIPELINE')]);
  for (const count of [2, 3, 4]) {
    const words = opening.slice(0, count).join(' ');
    if (isRefused(words)) refuse(words, tokens[0]);
  }
}
