import { type Shape, simpleParts } from './wkb.ts';

function flawOfPart({ kind, paths }: Shape): string | undefined {
  for (const { values } of paths) {
    const { length } = values;
    if (!values.every(Number.isFinite)) return 'has a coordinate that is not a finite number';
    if (kind === 'LINESTRING' && length < 4) return 'has a line of one point';
    if (kind !== 'POLYGON') continue;
    if (values[0] !== values[length - 2] || values[1] !== values[length - 1])
      return 'has a ring that is not closed: its last point must be its first';
    if (length < 8) return 'has a ring of fewer than four points';
  }
  return undefined;
}

/** Why a shape is not a sound one of the wanted kind, as the rest of a sentence. GEOMETRY stands for any kind. */
export function flawOf(shape: Shape, wanted = 'GEOMETRY'): string | undefined {
  const { kind } = shape;
  if (wanted !== 'GEOMETRY' && kind !== wanted) {
    const splits = kind === `MULTI${wanted}` || kind === 'GEOMETRYCOLLECTION';
    return `is a ${kind}, not a ${wanted}${splits ? '. ST_DUMP gives a row for each of its parts' : ''}`;
  }
  if (shape.extra) return 'has more than two coordinates in a point';
  return simpleParts(shape).map(flawOfPart).find(Boolean);
}
