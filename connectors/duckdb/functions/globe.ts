import geographiclib from 'geographiclib-geodesic';
import type { Figure } from './planar.ts';

type Vector = readonly [number, number, number];

/** In metres: the sphere with the area of WGS 84, which is the one that Ocient measures on. */
const RADIUS = 6_371_007.1810824;
const RADIANS = Math.PI / 180;

const dot = (a: Vector, b: Vector): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a: Vector, b: Vector): Vector => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
const norm = (a: Vector): number => Math.sqrt(dot(a, a));
const angle = (a: Vector, b: Vector): number => Math.atan2(norm(cross(a, b)), dot(a, b));

function checkLatitude(latitude: number): void {
  if (!(Math.abs(latitude) <= 90)) throw new Error(`${latitude} is not a latitude. A point has its longitude first`);
}

function vectorAt(longitude: number, latitude: number): Vector {
  checkLatitude(latitude);
  const width = Math.cos(latitude * RADIANS);
  return [width * Math.cos(longitude * RADIANS), width * Math.sin(longitude * RADIANS), Math.sin(latitude * RADIANS)];
}

/** The angle from a point to the nearest place on the shorter arc between two others, where that is not an end. */
function angleToArc(point: Vector, from: Vector, to: Vector): number {
  // The same direction as from × to, with less cancellation on a short arc.
  const pole = cross(from, [to[0] - from[0], to[1] - from[1], to[2] - from[2]]);
  if (dot(cross(from, point), pole) <= 0 || dot(cross(point, to), pole) <= 0) return Math.PI;
  return Math.abs(Math.PI / 2 - angle(point, pole));
}

const outlines = new WeakMap<Figure, Vector[][]>();

function outlineOf(figure: Figure): Vector[][] {
  const known = outlines.get(figure);
  if (known) return known;
  const outline = figure.parts
    .flatMap(({ paths }) => paths)
    .map(({ values }) =>
      Array.from({ length: values.length / 2 }, (_, at) => vectorAt(values[at * 2], values[at * 2 + 1])),
    );
  outlines.set(figure, outline);
  return outline;
}

function angleToOutline(point: Vector, figure: Figure): number {
  let least = Math.PI;
  for (const path of outlineOf(figure)) {
    for (let index = 0; index < path.length; index++) {
      least = Math.min(least, angle(point, path[index]));
      if (index > 0) least = Math.min(least, angleToArc(point, path[index - 1], path[index]));
    }
  }
  return least;
}

export function betweenPoints(x1: number, y1: number, x2: number, y2: number, onSpheroid: boolean): number {
  const onSphere = RADIUS * angle(vectorAt(x1, y1), vectorAt(x2, y2));
  const { WGS84, DISTANCE } = geographiclib.Geodesic;
  return onSpheroid ? (WGS84.Inverse(y1, x1, y2, x2, DISTANCE).s12 as number) : onSphere;
}

export function fromPoint(x: number, y: number, figure: Figure): number {
  const point = vectorAt(x, y);
  return figure.coversPoint(x, y) ? 0 : RADIUS * angleToOutline(point, figure);
}

/** Shapes that do not meet are nearest at a vertex of one of them. */
export function betweenFigures(first: Figure, second: Figure): number {
  if (first.intersects(second)) return 0;
  const nearest = (from: Figure, to: Figure): number =>
    outlineOf(from)
      .flat()
      .reduce((least, vertex) => Math.min(least, angleToOutline(vertex, to)), Math.PI);
  return RADIUS * Math.min(nearest(first, second), nearest(second, first));
}
