import { structOf } from '../../../operators/transform/convert/convert.ts';
import { fromText, matches } from '../../../operators/transform/convert/sql.ts';
import { BLOB, decimalType, TEXT } from '../../core/column-type.ts';
import { PenstockError } from '../../core/errors.ts';
import { quoteText } from '../../core/sql-text.ts';
import { type Check, isAddress, isIpv4 } from '../../sql/tables/types.ts';
import { inTurn } from '../lower/scope.ts';
import { derive } from '../lower/value.ts';
import { byType } from './by-type.ts';
import { NEVER_IN_QUERY, type Rewrite, type Rewrites } from './rewrite.ts';

const TYPE_NAMES =
  'boolean tinyint smallint int integer bigint hugeint float real double varchar char text time timestamp timestamptz';

export function castTo(sql: string): Rewrite {
  return {
    arity: [1, 1],
    lower: (scope, [operand], { at }) => scope.lower({ kind: 'cast', operand, type: { sql }, lenient: false, at }),
  };
}

const reservedCast = (sql: string): Rewrite => ({ ...castTo(sql), isReserved: true });

function address(isValid: Check, noun: string): Rewrite {
  return {
    arity: [1, 1],
    async lower(scope, [operand]) {
      const text = await scope.lowerAs(operand, { type: TEXT });
      const read = (t: string): string => `CASE WHEN ${isValid(t)} THEN ${t} END`;
      return derive(
        [text],
        TEXT,
        fromText(text.sql, read, () => quoteText(` is not an ${noun} address`)),
      );
    },
  };
}

const binary: Rewrite = {
  arity: [1, 1],
  async lower(scope, [operand]) {
    const read = (t: string): string => `CASE WHEN ${matches(t, '(?i)0x([0-9a-f]{2})*')} THEN unhex(${t}[3:]) END`;
    return byType(
      await scope.lower(operand),
      BLOB,
      [{ names: 'BLOB', type: BLOB, convert: (value) => ({ value }) }],
      (value) => fromText(`CAST(${value} AS VARCHAR)`, read, () => `' is not bytes in hexadecimal, such as 0x1f8b'`),
    );
  },
};

const decimal: Rewrite = {
  arity: [3, 3],
  isReserved: true,
  lower(scope, [operand, ...sizes], { at }) {
    const [precision, scale] = sizes.map((size) => (size.kind === 'constant' ? Number(size.sql) : Number.NaN));
    if (Number.isNaN(precision + scale))
      throw new PenstockError('Write DECIMAL(value, precision, scale), with the last two as numbers.');
    return scope.lower({ kind: 'cast', operand, type: decimalType(precision, scale), lenient: false, at });
  },
};

/** A tuple has no names, so it fills a struct by position. */
const tuple: Rewrite = {
  arity: [1, Number.POSITIVE_INFINITY],
  async lower(scope, args, _, hint) {
    if (hint?.kind !== 'struct') {
      const members = await inTurn(args, (member) => scope.lower(member));
      return scope.compute(`row(${members.map(({ sql }) => sql).join(', ')})`, members);
    }
    if (hint.fields.length !== args.length)
      throw new PenstockError(`This TUPLE has ${args.length} members, and ${hint.sql} has ${hint.fields.length}.`);
    const members = await inTurn(args, (member, index) => scope.lowerAs(member, { type: hint.fields[index].type }));
    return derive(members, hint, {
      value: structOf(
        hint,
        members.map(({ sql }) => sql),
      ),
    });
  },
};

export const casts: Rewrites = {
  ...Object.fromEntries(TYPE_NAMES.split(' ').map((name) => [name, reservedCast(name)])),
  date: { ...reservedCast('date'), leastInQuery: NEVER_IN_QUERY },
  uuid: { ...reservedCast('uuid'), leastInQuery: 1, isOverload: true },
  byte: castTo('tinyint'),
  decimal,
  binary,
  tuple,
  ipv4: address(isIpv4, 'IPv4'),
  ip: address(isAddress, 'IP'),
};
