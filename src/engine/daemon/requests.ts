import { DATABASE } from '../../../connectors/duckdb/schema.ts';
import { PenstockError } from '../../core/errors.ts';
import type { PipelineName } from '../../core/target.ts';
import type { PipelineStatement, Statement, StatementOfKind } from '../../sql/statement.ts';
import type { Engine } from '../engine.ts';

// Statements for requests that are not SQL, so that they take the same path as SQL does.

export type { Statement };

const at = { line: 1, column: 1 };

function placed(statement: PipelineStatement): Statement {
  return { ...statement, text: '', at };
}

/** The one CREATE PIPELINE in a text. */
export function creationIn(engine: Engine, text: string): StatementOfKind<'create-pipeline'> {
  const [first, ...others] = engine.parser.parse(text);
  if (first?.kind !== 'create-pipeline' || others.length > 0)
    throw new PenstockError('This takes one CREATE PIPELINE statement.');
  return first;
}

export function previewOfNew({ pipeline, spec }: StatementOfKind<'create-pipeline'>, limit?: number): Statement {
  return placed({ kind: 'preview-pipeline', pipeline, spec, limit });
}

export function previewOf({ database, name }: PipelineName, limit?: number): Statement {
  return placed({ kind: 'preview-pipeline', pipeline: { database, name, at }, limit });
}

export function startOf({ database, name }: PipelineName, errorLimit?: number): Statement {
  return placed({ kind: 'start-pipeline', pipeline: { database, name, at }, errorLimit });
}

export function stopOf({ database, name }: PipelineName): Statement {
  return placed({ kind: 'stop-pipeline', pipeline: { database, name, at } });
}

export function dropOf({ database, name }: PipelineName): Statement {
  return placed({ kind: 'drop-pipeline', pipelines: [{ database, name, at }], ifExists: false });
}

/** The name that a creation gives, in a session that has not moved. */
export function nameIn({ pipeline }: StatementOfKind<'create-pipeline'>): PipelineName {
  return { database: pipeline.database ?? DATABASE, name: pipeline.name };
}
