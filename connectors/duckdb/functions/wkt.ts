import { type Path, parseWkb, type Shape } from './wkb.ts';

function numberText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

function verticesText({ values }: Path, { extra }: Shape): string {
  const width = 2 + extra.length;
  return Array.from(values, (value, index) => (index === 0 ? '' : index % width ? ' ' : ', ') + numberText(value)).join(
    '',
  );
}

function bodyText(shape: Shape): string {
  const { kind, paths, parts } = shape;
  const items = [
    ...paths.map((path) => (kind === 'POLYGON' ? `(${verticesText(path, shape)})` : verticesText(path, shape))),
    ...parts.map((part) => {
      if (kind === 'GEOMETRYCOLLECTION') return shapeText(part);
      return kind === 'MULTIPOINT' && part.paths.length > 0 ? verticesText(part.paths[0], part) : bodyText(part);
    }),
  ];
  return items.length > 0 ? `(${items.join(', ')})` : 'EMPTY';
}

function shapeText(shape: Shape): string {
  return `${shape.kind} ${shape.extra && `${shape.extra} `}${bodyText(shape)}`;
}

/** WKT laid out as DuckDB's is, with the fewest digits that give each coordinate exactly. */
export function toWkt(wkb: Uint8Array): string {
  return shapeText(parseWkb(wkb));
}
