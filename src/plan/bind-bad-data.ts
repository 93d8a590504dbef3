import type { BadDataTarget } from '../core/destination.ts';
import { StatementError } from '../core/errors.ts';
import type { SqlEngine } from '../core/sql-engine.ts';
import { badDataTarget } from '../registry.ts';
import type { Component } from '../sql/statement.ts';
import { bindOptions } from './bind-options.ts';
import { located } from './lower/lowering.ts';

export function bindBadData(clause: Component, directory: string, engine: SqlEngine): Promise<BadDataTarget> {
  if (clause.name !== badDataTarget.name)
    throw new StatementError(`BAD_DATA_TARGET takes ${badDataTarget.name.toUpperCase()}.`, clause.at);
  const options = bindOptions(clause, badDataTarget.options);
  return located(clause.at, () => badDataTarget.create(options, { directory, engine }));
}
