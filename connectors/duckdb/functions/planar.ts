import IndexedPointInAreaLocator from 'jsts/org/locationtech/jts/algorithm/locate/IndexedPointInAreaLocator.js';
import Orientation from 'jsts/org/locationtech/jts/algorithm/Orientation.js';
import Coordinate from 'jsts/org/locationtech/jts/geom/Coordinate.js';
import GeometryFactory from 'jsts/org/locationtech/jts/geom/GeometryFactory.js';
import Location from 'jsts/org/locationtech/jts/geom/Location.js';
import RelateOp from 'jsts/org/locationtech/jts/operation/relate/RelateOp.js';
import { flawOf } from './flaws.ts';
import { type Path, parseWkb, type Shape, simpleParts } from './wkb.ts';

const factory = new GeometryFactory();

function coordinatesOf({ values }: Path, width = 2): Coordinate[] {
  return Array.from(
    { length: values.length / width },
    (_, index) => new Coordinate(values[index * width], values[index * width + 1]),
  );
}

function toJsts({ kind, paths }: Shape): unknown {
  const [first, ...holes] = paths.map((path) => coordinatesOf(path));
  if (kind === 'POINT') return factory.createPoint(first[0]);
  if (kind === 'LINESTRING') return factory.createLineString(first);
  const ring = (coordinates: Coordinate[]): unknown => factory.createLinearRing(coordinates);
  return factory.createPolygon(ring(first), holes.map(ring));
}

/** A shape on the plane, with what repeated tests need. Each is made when a test first gets that far. */
export class Figure {
  readonly shape: Shape;
  readonly parts: readonly Shape[];
  private readonly west: number = Number.POSITIVE_INFINITY;
  private readonly east: number = Number.NEGATIVE_INFINITY;
  private readonly south: number = Number.POSITIVE_INFINITY;
  private readonly north: number = Number.NEGATIVE_INFINITY;
  private readonly isArea: boolean;
  private readonly probe = new Coordinate(0, 0);
  private built: unknown;
  private locator: IndexedPointInAreaLocator | undefined;

  constructor(wkb: Uint8Array) {
    this.shape = parseWkb(wkb);
    const flaw = flawOf(this.shape);
    if (flaw) throw new Error(`a ${this.shape.kind} ${flaw}`);
    this.parts = simpleParts(this.shape);
    this.isArea = this.shape.kind.endsWith('POLYGON');
    for (const { values } of this.parts.flatMap(({ paths }) => paths)) {
      for (let index = 0; index < values.length; index += 2) {
        this.west = Math.min(this.west, values[index]);
        this.east = Math.max(this.east, values[index]);
        this.south = Math.min(this.south, values[index + 1]);
        this.north = Math.max(this.north, values[index + 1]);
      }
    }
  }

  containsPoint(x: number, y: number): boolean {
    this.refuseCollection();
    if (!this.isNear(x, y)) return false;
    return this.isArea
      ? this.locate(x, y) === Location.INTERIOR
      : RelateOp.contains(this.geometry, factory.createPoint(new Coordinate(x, y)));
  }

  contains(other: Figure): boolean {
    this.refuseCollection();
    other.refuseCollection();
    return (
      this.isNear(other.west, other.south) &&
      this.isNear(other.east, other.north) &&
      RelateOp.contains(this.geometry, other.geometry)
    );
  }

  /** Whether a point is in the area of a polygon or on its edge. */
  coversPoint(x: number, y: number): boolean {
    this.refuseCollection();
    return this.isArea && this.isNear(x, y) && this.locate(x, y) !== Location.EXTERIOR;
  }

  intersects(other: Figure): boolean {
    this.refuseCollection();
    other.refuseCollection();
    return RelateOp.intersects(this.geometry, other.geometry);
  }

  private get geometry(): unknown {
    const create = {
      MULTIPOINT: 'createMultiPoint',
      MULTILINESTRING: 'createMultiLineString',
      MULTIPOLYGON: 'createMultiPolygon',
    } as const;
    this.built ??=
      this.shape.parts.length > 0
        ? factory[create[this.shape.kind as keyof typeof create]](this.parts.map(toJsts))
        : toJsts(this.shape);
    return this.built;
  }

  private isNear(x: number, y: number): boolean {
    return x >= this.west && x <= this.east && y >= this.south && y <= this.north;
  }

  private locate(x: number, y: number): number {
    this.locator ??= new IndexedPointInAreaLocator(this.geometry);
    this.probe.x = x;
    this.probe.y = y;
    return this.locator.locate(this.probe);
  }

  private refuseCollection(): void {
    if (this.shape.kind === 'GEOMETRYCOLLECTION')
      throw new Error('a GEOMETRYCOLLECTION cannot be compared. ST_DUMP gives a row for each of its parts');
  }
}

/** A copy in which outer rings run counter-clockwise and holes clockwise. Vertices are moved as bytes. */
export function counterClockwise(wkb: Uint8Array): Uint8Array {
  const result = new Uint8Array(wkb);
  for (const { kind, extra, paths } of simpleParts(parseWkb(wkb))) {
    if (kind !== 'POLYGON') continue;
    const width = 2 + extra.length;
    const size = width * 8;
    paths.forEach((ring, index) => {
      const coordinates = coordinatesOf(ring, width);
      if (coordinates.length < 4 || Orientation.isCCW(coordinates) === (index === 0)) return;
      const last = ring.offset + (coordinates.length - 1) * size;
      for (let from = ring.offset, to = last; from <= last; from += size, to -= size)
        result.set(wkb.subarray(from, from + size), to);
    });
  }
  return result;
}
