import { type Conversion, freshVariable } from '../convert/sql.ts';

// The functions called _penstock_geometry_… are in connectors/duckdb/functions. Stored views name them.
export const NAMING_QUERY = 'SELECT _penstock_geometry_ccw(NULL)';

/** A double cast to BIT has its bytes high to low, which is big-endian WKB. No digit is printed or parsed. */
export function point(x: string, y: string): Conversion {
  const bytes = (value: string): string => `CAST(CAST(${value} AS BIT) AS BLOB)`;
  return {
    value: `ST_GeomFromWKB('\\x00\\x00\\x00\\x00\\x01'::BLOB || ${bytes(x)} || ${bytes(y)})`,
    fault: `CASE WHEN NOT (isfinite(${x}) AND isfinite(${y})) THEN 'a coordinate is not a finite number' END`,
  };
}

/** NULL for anything but a point that is not empty. */
function vertex(shape: string, axis: 'x' | 'y'): string {
  return `vertex_extract(${shape}, '${axis}')`;
}

export function coordinateOf(shape: string, axis: 'x' | 'y'): Conversion {
  const kind = `regexp_extract(ST_AsText(${shape}), '^\\w+')`;
  const why = `'ST_${axis.toUpperCase()} takes a POINT, and this is a ' || nullif(${kind}, 'POINT')`;
  return { value: vertex(shape, axis), fault: `CASE WHEN ${vertex(shape, axis)} IS NULL THEN ${why} END` };
}

export function counterClockwise(shape: string): string {
  return `ST_GeomFromWKB(_penstock_geometry_ccw(ST_AsWKB(${shape})))`;
}

export function partsOf(shape: string): string {
  const part = freshVariable();
  return `list_transform(_penstock_geometry_parts(ST_AsWKB(${shape})), lambda ${part}: ST_GeomFromWKB(${part}))`;
}

/** A point is also handed over as two numbers, which saves fetching its bytes. */
function located(shape: string): string {
  return `ST_AsWKB(${shape}), coalesce(${vertex(shape, 'x')}, 'NaN'), coalesce(${vertex(shape, 'y')}, 'NaN')`;
}

export function contains(outer: string, inner: string): string {
  return `_penstock_geometry_contains(ST_AsWKB(${outer}), ${located(inner)})`;
}

export function distance(first: string, second: string, onSpheroid: string): string {
  return `_penstock_geometry_distance(${located(first)}, ${located(second)}, ${onSpheroid})`;
}
