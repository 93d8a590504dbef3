import { BLOB, type ColumnType } from '../../../src/core/column-type.ts';
import { convert } from '../convert/convert.ts';
import { bind, type Conversion, firstFault, fromText, matches } from '../convert/sql.ts';
import { castWkt } from '../convert/wkt.ts';

export const GEOMETRY: ColumnType = { kind: 'other', sql: 'GEOMETRY' };

/** GEOMETRY stands for any kind. */
export type Kind = 'GEOMETRY' | 'POINT' | 'LINESTRING' | 'POLYGON';

/** DuckDB's cast drops an SRID. */
const OTHER_SYSTEM = String.raw`(?is)SRID\s*=.*`;
const WGS_84 = String.raw`(?is)SRID\s*=\s*4326\s*;.*`;
const THREE_NUMBERS = String.raw`[\d.]\s+[-+\d.eE]+\s+[-+\d.]`;

/** WKB as DuckDB keeps it is little-endian, and a point in two dimensions has the code 1. */
function isPoint(shape: string): string {
  return `ST_AsWKB(${shape})[2:3] = '\\x01\\x00'::BLOB`;
}

/** Refuses another kind, more than two coordinates, and a line or ring that is not one. */
export function checked(shape: string, kind: Kind): Conversion {
  const flaw = (value: string): string =>
    `'"' || left(ST_AsText(${value}), 60) || '" ' || _penstock_geometry_flaw(ST_AsWKB(${value}), '${kind}')`;
  const fault = bind(shape, (value) => {
    const isSound = `_penstock_geometry_flaw(ST_AsWKB(${value}), '${kind}') IS NULL`;
    // Points come by the million, so they stay out of JavaScript.
    const finite = ['x', 'y'].map((axis) => `isfinite(vertex_extract(${value}, '${axis}'))`).join(' AND ');
    const quick = kind === 'POINT' || kind === 'GEOMETRY' ? `WHEN ${isPoint(value)} AND ${finite} THEN NULL ` : '';
    return `CASE ${quick}WHEN ${value} IS NULL THEN NULL WHEN NOT ${isSound} THEN ${flaw(value)} END`;
  });
  return { value: shape, fault };
}

function thenChecked({ value, fault }: Conversion, kind: Kind): Conversion {
  return { value, fault: firstFault([fault, checked(value, kind).fault]) };
}

export function readWkt(text: string, kind: Kind): Conversion {
  const isElsewhere = (t: string): string => `${matches(t, OTHER_SYSTEM)} AND NOT ${matches(t, WGS_84)}`;
  const read = (t: string): string => `CASE WHEN NOT (${isElsewhere(t)}) THEN ${castWkt(t, GEOMETRY.sql)} END`;
  const why = (
    t: string,
  ): string => `CASE WHEN ${isElsewhere(t)} THEN ' has an SRID other than 4326, which would be lost'
    WHEN regexp_matches(${t}, '${THREE_NUMBERS}') THEN ' has more than two coordinates in a point'
    ELSE ' is not a geometry in WKT' END`;
  return thenChecked(fromText(text, read, why), kind);
}

export function readWkb(bytes: string, kind: Kind): Conversion {
  return thenChecked(convert(bytes, BLOB, GEOMETRY, { pointIsDecimal: true }), kind);
}
