/** By their codes in WKB. */
export const KINDS = [
  'GEOMETRY',
  'POINT',
  'LINESTRING',
  'POLYGON',
  'MULTIPOINT',
  'MULTILINESTRING',
  'MULTIPOLYGON',
  'GEOMETRYCOLLECTION',
] as const;

/** Consecutive vertices, and the offset of their bytes. */
export interface Path {
  readonly offset: number;
  readonly values: Float64Array;
}

export interface Shape {
  readonly kind: (typeof KINDS)[number];
  /** What each vertex has after x and y. */
  readonly extra: '' | 'Z' | 'M' | 'ZM';
  readonly bytes: Uint8Array;
  /** A point's vertex, a line's vertices, or a polygon's rings. An empty shape has none. */
  readonly paths: readonly Path[];
  readonly parts: readonly Shape[];
}

const EXTRAS = ['', 'Z', 'M', 'ZM'] as const;

/** Reads WKB that DuckDB has checked and made little-endian. Offsets count from the start of `bytes`. */
export function parseWkb(bytes: Uint8Array): Shape {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let at = 0;
  const word = (): number => {
    at += 4;
    return view.getUint32(at - 4, true);
  };
  const path = (length: number): Path => {
    const offset = at;
    const values = new Float64Array(length);
    for (let index = 0; index < length; index++, at += 8) values[index] = view.getFloat64(at, true);
    return { offset, values };
  };
  const shape = (): Shape => {
    const start = at++;
    const code = word();
    const kind = KINDS[code % 1000];
    const extra = EXTRAS[Math.floor(code / 1000)];
    const width = 2 + extra.length;
    let paths: Path[] = [];
    let parts: Shape[] = [];
    if (kind === 'POINT') paths = [path(width)].filter(({ values }) => !values.every(Number.isNaN));
    else if (kind === 'LINESTRING') paths = [path(word() * width)].filter(({ values }) => values.length > 0);
    else if (kind === 'POLYGON') paths = Array.from({ length: word() }, () => path(word() * width));
    else parts = Array.from({ length: word() }, shape);
    return { kind, extra, paths, parts, bytes: bytes.subarray(start, at) };
  };
  return shape();
}

/** The points, lines and polygons in a shape, but for empty ones. */
export function simpleParts(shape: Shape): Shape[] {
  return shape.paths.length > 0 ? [shape] : shape.parts.flatMap(simpleParts);
}
