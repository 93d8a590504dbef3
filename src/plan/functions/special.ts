import { POSITION, STREAM, type Value } from '../../../operators/transform/select/plan.ts';
import { BIGINT, TEXT } from '../../core/column-type.ts';
import { UnknownName } from '../../core/errors.ts';
import { suggest } from '../../core/names.ts';
import { quoteText } from '../../core/sql-text.ts';
import type { Scope } from '../lower/scope.ts';
import { constant, derive, forgiving } from '../lower/value.ts';
import { NEVER_IN_QUERY, type Rewrite, type Rewrites, textArgument } from './rewrite.ts';

/** A hash of the record's place, as a UUID of version 8. Tables keep these, so it must never change. */
function rowId({ inputs }: Scope): Value {
  const [stream, position] = [inputs.metadata(STREAM, TEXT), inputs.metadata(POSITION, BIGINT)];
  const digits = `md5(${stream.sql} || ':' || ${position.sql})`;
  const value = `CAST(regexp_replace(${digits}, '^(.{12}).(...).', '\\18\\28') AS UUID)`;
  return derive([stream, position], { kind: 'other', sql: 'UUID' }, { value });
}

const metadata: Rewrite = {
  arity: [1, 2],
  isReserved: true,
  leastInQuery: NEVER_IN_QUERY,
  async lower(scope, [argument, name]) {
    const key = textArgument(argument, "METADATA's key").toLowerCase();
    if (key === 'pipeline_name') return constant(`CAST(${quoteText(scope.pipelineName)} AS VARCHAR)`, TEXT);
    if (key === 'row_id') return rowId(scope);
    if (key === 'rescued' && !name) return scope.inputs.rescued(scope.taken ?? [], scope.rules);
    const declared = name ? `${key}:` : key;
    if (Object.hasOwn(scope.metadata, declared)) {
      return scope.inputs.metadata(
        declared + (name ? textArgument(name, "METADATA's name") : ''),
        scope.metadata[declared],
      );
    }
    const keys = Object.keys(scope.metadata).map((each) => each.replace(/:$/, ''));
    if (keys.includes(key))
      throw new UnknownName(
        `METADATA('${key}') takes ${name ? 'no second argument' : 'a name as its second argument'}.`,
        argument.at,
      );
    throw new UnknownName(
      `This source has no metadata '${key}'.${suggest(key, [...keys, 'pipeline_name', 'row_id', 'rescued'])}`,
      argument.at,
    );
  },
};

const attempt: Rewrite = {
  arity: [1, 1],
  isReserved: true,
  leastInQuery: NEVER_IN_QUERY,
  async lower(scope, [operand], _, hint) {
    const value = forgiving(await (hint ? scope.lowerAs(operand, { type: hint }) : scope.lower(operand)));
    return { ...(await scope.compute(`TRY(${value.sql})`, [value])), mayThrow: false };
  },
};

const nullIf: Rewrite = {
  arity: [2, 2],
  lower: (scope, _, call, hint) => scope.lower({ ...call, name: 'nullif' }, hint),
};

export const special: Rewrites = { metadata, try: attempt, null_if: nullIf };
