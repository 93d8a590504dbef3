import { basename, extname } from 'node:path';
import { PenstockError } from '../core/errors.ts';
import { PipelineDocument } from './document.ts';
import { Mistake } from './mistake.ts';
import { type Clause, statementsOf } from './statements.ts';
import { validate } from './validate.ts';

export interface TranslatedFile {
  /** The statements that make and start its pipelines. */
  readonly text: string;
  /** Moves an error of those statements to its place in the file. Other messages stay as they are. */
  relocate(message: string): string;
}

/** A failed statement's message, after its script's name: its place, its cause, and an excerpt. */
const PLACED = /^, line (\d+), column \d+: (.*?)(?:\n {2}.*\n *\^)?$/s;

/** Checks a pipeline in JSON or YAML, and writes it as SQL. */
export function translatePipelineFile(text: string, file: string): TranslatedFile {
  const document = new PipelineDocument(text, file);
  const clauses = clausesOf(document, basename(file, extname(file)));
  const lines = clauses.flatMap(({ sql, path }) => sql.split(/\r\n?|\n/).map(() => path));
  return {
    text: clauses.map(({ sql }) => sql).join('\n'),
    relocate(message) {
      const [, line, cause] = (message.startsWith(file) && PLACED.exec(message.slice(file.length))) || [];
      return line ? document.placed(lines[Number(line) - 1] ?? [], cause) : message;
    },
  };
}

function clausesOf(document: PipelineDocument, usualId: string): Clause[] {
  try {
    const file = validate(document.value);
    return statementsOf(file, file.pipeline_id ?? usualId);
  } catch (error) {
    throw error instanceof Mistake ? new PenstockError(document.placed(error.path, error.message)) : error;
  }
}
