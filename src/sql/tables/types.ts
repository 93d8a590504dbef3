import { itemsOf, Phrases, refuse, type Unit } from './phrases.ts';
import type { Rewrite } from './rewrite.ts';

/** A condition on a column, which holds DuckDB's wider type to the vendor's values. */
export type Check = (column: string) => string;

export interface Typed {
  /** The first word of DuckDB's type. */
  readonly base: string;
  readonly check?: Check;
}

export interface TypeContext {
  readonly rewrite: Rewrite;
  /** Whether the user made a type of this name, which then keeps its meaning. */
  isOwnType(name: string): boolean;
}

const OCTET = '(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const IPV4 = `(${OCTET}\\.){3}${OCTET}`;
const GROUP = '[[:xdigit:]]{1,4}';
const GROUPS = `${GROUP}(:${GROUP})*`;

export const isIpv4: Check = (column) => `regexp_full_match(${column}, '${IPV4}')`;

/** An IPv6 address has eight groups, or fewer and `::`. An IPv4 address at its end stands for two. */
export function isAddress(column: string): string {
  const grouped = `regexp_replace(${column}, ':${IPV4}$', ':0:0')`;
  return `regexp_full_match(${grouped}, '${IPV4}|${GROUP}(:${GROUP}){7}|(${GROUPS})?::(${GROUPS})?')
    AND NOT (contains(${column}, '::') AND regexp_matches(${grouped}, '([^:]+:+){7}[^:]'))`;
}

/** Well-known binary gives the kind in the four bytes after the first. */
const geometry = (kind: number): Typed => ({
  base: 'GEOMETRY',
  check: (column) => `hex(st_aswkb(${column})[2:5]) = '0${kind}000000'`,
});

const NAMED: Readonly<Record<string, Typed>> = {
  BYTE: { base: 'TINYINT' },
  MEDIUMINT: { base: 'INTEGER' },
  FLOAT32: { base: 'FLOAT' },
  FLOAT64: { base: 'DOUBLE' },
  TINYTEXT: { base: 'VARCHAR' },
  MEDIUMTEXT: { base: 'VARCHAR' },
  LONGTEXT: { base: 'VARCHAR' },
  TINYBLOB: { base: 'BLOB' },
  MEDIUMBLOB: { base: 'BLOB' },
  LONGBLOB: { base: 'BLOB' },
  YEAR: { base: 'SMALLINT', check: (column) => `${column} BETWEEN 1901 AND 2155` },
  IPV4: { base: 'VARCHAR', check: isIpv4 },
  IP: { base: 'VARCHAR', check: isAddress },
  POINT: geometry(1),
  ST_POINT: geometry(1),
  GEOGRAPHYPOINT: geometry(1),
  LINESTRING: geometry(2),
  ST_LINESTRING: geometry(2),
  POLYGON: geometry(3),
  ST_POLYGON: geometry(3),
};

const UNSIGNED: Readonly<Record<string, string>> = {
  TINYINT: 'UTINYINT',
  SMALLINT: 'USMALLINT',
  INT: 'UINTEGER',
  INTEGER: 'UINTEGER',
  BIGINT: 'UBIGINT',
};

export const COMPRESSION = /^COMPRESSION (?:GDC \(\) (?:EXISTING \S+ (?:\. \S+ )*)?|(?:NONE|DYNAMIC|ZSTD) (?:\(\) )?)/;
export const COMPRESSION_SETTING = /^(?:COMPRESSION_LEVEL|DICTIONARY_SIZE) (?:= )?(?:- )?0 /;

export function refuseUnchecked(name: Unit, { base }: Typed, where: string): never {
  refuse(name, `The values of this ${name.shape} cannot be checked ${where}. Declare it as ${base}.`);
}

/** Translates the type that comes next, and leaves one of DuckDB's as it is. */
export function translateType(phrases: Phrases, context: TypeContext): Typed {
  const name = phrases.skip();
  if (!name || phrases.next?.shape === '.') return { base: '' };
  if (name.shape === 'DOUBLE') phrases.take(/^PRECISION /);
  if (name.shape === 'NATIONAL') phrases.skip();
  if (name.shape !== 'BINARY') phrases.take(/^VARYING /);
  const sizes = phrases.takeLast(/^\(\) /);
  const typed = (sizes && nested(name, sizes, context)) ?? scalar(name, sizes, phrases, context);
  if (!phrases.take(/^(?:\[ (?:0 )?\] |ARRAY )+/)) return typed;
  if (typed.check) refuseUnchecked(name, typed, 'in an array');
  return { base: 'LIST' };
}

function scalar(name: Unit, sizes: Unit | undefined, phrases: Phrases, context: TypeContext): Typed {
  const { rewrite } = context;
  const numbers = sizes?.inner.filter(({ shape }) => shape === '0').map(({ first }) => first.image) ?? [];
  const size = sizes?.inner.length === 1 ? numbers[0] : undefined;
  const becomes = (typed: Typed): Typed => {
    rewrite.replace(sizes ? [name, sizes] : [name], typed.base);
    return typed;
  };
  const isVendors = (name.shape in NAMED || name.shape === 'HASH') && !context.isOwnType(name.shape);
  const named = isVendors ? NAMED[name.shape] : undefined;
  const base = named?.base ?? name.shape;
  const isUnsigned = rewrite.drop(phrases, /^(?:UN)?SIGNED /)?.shape === 'UNSIGNED';

  if (base === 'SET' && sizes) refuse(name, 'SET is not supported. Declare a VARCHAR, or a list of an ENUM.');
  if (/^(DOUBLE|FLOAT|REAL)$/.test(base) && numbers.length === 2)
    refuse(name, `${name.shape}(m, d) rounds its values, and is not supported. Declare a DECIMAL(m, d) or a DOUBLE.`);
  if (isUnsigned && base in UNSIGNED && !named?.check) return becomes({ base: UNSIGNED[base] });
  if (isUnsigned && !/^(DEC|DECIMAL|NUMERIC|DOUBLE|FLOAT|REAL)$/.test(base))
    refuse(name, `${name.shape} cannot be UNSIGNED.`);
  if (isUnsigned) return { ...(named ? becomes(named) : { base }), check: (column) => `${column} >= 0` };
  // The n of INT(n) is only a width for display.
  if (size && base in UNSIGNED) return becomes(named ?? { base });
  if (named && !sizes) return becomes(named);
  if (size === '6' && base === 'TIME') return becomes({ base });
  if (size && (base === 'BINARY' || base === 'VARBINARY' || (base === 'HASH' && isVendors))) {
    const comparison = base === 'VARBINARY' ? '<=' : '=';
    return becomes({ base: 'BLOB', check: (column) => `octet_length(${column}) ${comparison} ${size}` });
  }
  return { base };
}

function nested(name: Unit, group: Unit, context: TypeContext): Typed | undefined {
  const { rewrite } = context;
  if (!/^(ARRAY|NULLABLE|TUPLE|MAP)$/.test(name.shape)) return undefined;
  const members = itemsOf(group).map(({ units }) => units);
  const hasNames = name.shape === 'TUPLE' && members.every(startsWithName);
  const types = members.map((units) => translateMember(hasNames ? units.slice(1) : units, context));
  if (name.shape === 'ARRAY' || name.shape === 'NULLABLE') {
    if (members.length !== 1) refuse(name, `${name.shape} takes one type.`);
    rewrite.replaceTokens(name.first, group.first, '');
    rewrite.replaceTokens(group.last, group.last, name.shape === 'ARRAY' ? '[]' : '');
    return name.shape === 'ARRAY' ? { base: 'LIST' } : types[0];
  }
  if (hasNames) rewrite.replace([name], 'STRUCT');
  if (group.first.image === '<<') {
    rewrite.replaceTokens(group.first, group.first, '(');
    rewrite.replaceTokens(group.last, group.last, ')');
  }
  return { base: name.shape };
}

const CONTINUES_TYPE = /^(?:\(\)|\[|\.|PRECISION|VARYING|WITH|WITHOUT|(?:UN)?SIGNED|NULL|NOT|COMPRESSION|COLLATE)$/;

/** Whether a member of a tuple is `name type`, and not a type of several words. */
function startsWithName([first, second, third]: readonly Unit[]): boolean {
  if (second?.shape === 'ARRAY') return third?.shape === '()';
  return second !== undefined && !CONTINUES_TYPE.test(second.shape) && !/^(INTERVAL|NATIONAL)$/.test(first.shape);
}

function translateMember(units: readonly Unit[], context: TypeContext): Typed {
  const phrases = new Phrases(units);
  const typed = translateType(phrases, context);
  if (typed.check) refuseUnchecked(units[0], typed, 'inside another type');
  while ([/^NULL /, COMPRESSION, COMPRESSION_SETTING].some((pattern) => context.rewrite.drop(phrases, pattern)));
  return typed;
}
