import {
  contains,
  coordinateOf,
  counterClockwise,
  distance,
  NAMING_QUERY,
  partsOf,
  point,
} from '../../../operators/transform/geometry/operations.ts';
import { checked, GEOMETRY, type Kind, readWkb, readWkt } from '../../../operators/transform/geometry/read.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import { BLOB, BOOLEAN, DOUBLE, listType } from '../../core/column-type.ts';
import { StatementError } from '../../core/errors.ts';
import type { Expression } from '../../core/expression.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import { inTurn, type Scope } from '../lower/scope.ts';
import { derive } from '../lower/value.ts';
import { byType, type TypeCase } from './by-type.ts';
import { type Rewrite, type Rewrites, textArgument } from './rewrite.ts';

const METERS_IN: Readonly<Record<string, number>> = { METERS: 1, KILOMETERS: 1000, FEET: 0.3048, MILES: 1609.344 };

/** The engines that have bound a query which names our functions in JavaScript, and so have them. */
const prepared = new WeakSet<SqlEngine>();

/** Reads WKT or WKB. A value that is a geometry already is checked only if `kind` is given. */
async function geometryIn(scope: Scope, operand: Expression, kind?: Kind): Promise<Value> {
  if (!prepared.has(scope.engine)) await scope.engine.describe(NAMING_QUERY).then(() => prepared.add(scope.engine));
  const cases: TypeCase[] = [
    {
      names: String.raw`GEOMETRY(\(.*\))?`,
      type: GEOMETRY,
      convert: (value) => (kind ? checked(value, kind) : { value }),
    },
    { names: 'BLOB', type: BLOB, convert: (bytes) => readWkb(bytes, kind ?? 'GEOMETRY') },
  ];
  return byType(await scope.lower(operand), GEOMETRY, cases, (value) =>
    readWkt(`CAST(${value} AS VARCHAR)`, kind ?? 'GEOMETRY'),
  );
}

function constructorOf(kind: Kind): Rewrite {
  return { arity: [1, 1], lower: (scope, [operand]) => geometryIn(scope, operand, kind) };
}

const pointAt: Rewrite = {
  arity: [1, 2],
  async lower(scope, args) {
    if (args.length === 1) return geometryIn(scope, args[0], 'POINT');
    const [x, y] = await inTurn(args, (argument) => scope.lowerAs(argument, { type: DOUBLE }));
    return derive([x, y], GEOMETRY, point(x.sql, y.sql));
  },
};

function coordinate(axis: 'x' | 'y'): Rewrite {
  return {
    arity: [1, 1],
    async lower(scope, [operand]) {
      const shape = await geometryIn(scope, operand);
      return derive([shape], DOUBLE, coordinateOf(shape.sql, axis));
    },
  };
}

const forceCounterClockwise: Rewrite = {
  arity: [1, 1],
  async lower(scope, [operand]) {
    const shape = await geometryIn(scope, operand);
    return derive([shape], GEOMETRY, { value: counterClockwise(shape.sql) });
  },
};

const dump: Rewrite = {
  arity: [1, 1],
  givesRows: true,
  async lower(scope, [operand]) {
    const shape = await geometryIn(scope, operand);
    return derive([shape], listType(GEOMETRY), { value: partsOf(shape.sql) });
  },
};

const containment: Rewrite = {
  arity: [2, 2],
  async lower(scope, args) {
    const [outer, inner] = await inTurn(args, (argument) => geometryIn(scope, argument));
    return derive([outer, inner], BOOLEAN, { value: contains(outer.sql, inner.sql) }, true);
  },
};

/** ST_DISTANCE(a, b [, unit] [, on the spheroid]) */
const measure: Rewrite = {
  arity: [2, 4],
  async lower(scope, [first, second, ...options]) {
    const unit = options.length === 2 || options[0]?.kind === 'text' ? options.shift() : undefined;
    const name = unit ? textArgument(unit, 'The unit of ST_DISTANCE').toUpperCase() : 'METERS';
    if (unit && !Object.hasOwn(METERS_IN, name))
      throw new StatementError("The unit of ST_DISTANCE is 'METERS', 'KILOMETERS', 'FEET' or 'MILES'.", unit.at);
    const shapes = await inTurn([first, second], (argument) => geometryIn(scope, argument));
    const spheroid = await inTurn(options, (option) => scope.lowerAs(option, { type: BOOLEAN }));
    const meters = distance(shapes[0].sql, shapes[1].sql, spheroid[0]?.sql ?? 'false');
    return derive([...shapes, ...spheroid], DOUBLE, { value: `(${meters} / ${METERS_IN[name]}e0)` }, true);
  },
};

export const geometry: Rewrites = {
  st_point: pointAt,
  point: pointAt,
  st_pointfromtext: constructorOf('POINT'),
  ...Object.fromEntries(
    ['linestring', 'st_linestring', 'st_linefromtext', 'st_linestringfromtext'].map((name) => [
      name,
      constructorOf('LINESTRING'),
    ]),
  ),
  ...Object.fromEntries(
    ['polygon', 'st_polygon', 'st_polygonfromtext'].map((name) => [name, constructorOf('POLYGON')]),
  ),
  st_geomfromtext: constructorOf('GEOMETRY'),
  st_x: coordinate('x'),
  st_y: coordinate('y'),
  st_forceccw: forceCounterClockwise,
  st_dump: dump,
  st_contains: containment,
  st_distance: measure,
};
