import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { corpus } from '../support/corpus.ts';
import { load, Workspace } from '../support/workspace.ts';

const DEGREE = (6_371_007.1810824 * Math.PI) / 180;

const ringsIn = (wkt) =>
  wkt.match(/\([^()]+\)/g).map((ring) =>
    ring
      .slice(1, -1)
      .split(',')
      .map((vertex) => vertex.trim().split(' ').map(Number)),
  );
const edgesOf = (ring) => ring.slice(1).map((to, index) => [ring[index], to]);
const areaOf = (ring) => {
  const [x, y] = ring[0];
  return edgesOf(ring).reduce((sum, [a, b]) => sum + (a[0] - x) * (b[1] - y) - (b[0] - x) * (a[1] - y), 0);
};
const crossings = (edges, [x, y]) =>
  edges.filter(([a, b]) => a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) * (b[0] - a[0])) / (b[1] - a[1])).length;

test('the taxi zones split into exact counter-clockwise polygons, and points fall in the right ones', async (context) => {
  const content = readFileSync(corpus(context, 'nyc-taxi/taxi_zones_wkt.csv'), 'utf8');
  const zones = parse(content, { columns: true });
  const workspace = await Workspace.open();
  const { rows, errors } = await workspace.load({
    columns: 'id INT, geom POLYGON',
    format: 'csv NUM_HEADER_LINES 1',
    select: 'INT($1), ST_FORCECCW(ST_DUMP($3))',
    content,
  });
  const expected = zones.flatMap((zone) =>
    zone.Geometry.split(/(?<=\)\)),/).map((part) => [
      Number(zone.OBJECTID),
      ringsIn(part).map((ring, index) => (areaOf(ring) > 0 === (index === 0) ? ring : ring.toReversed())),
    ]),
  );
  expect(errors).toEqual([]);
  expect(rows.length).toBeGreaterThan(zones.length);
  expect(JSON.stringify(rows.map(([id, wkt]) => [id, ringsIn(wkt)])) === JSON.stringify(expected)).toBe(true);

  const found = await workspace.sql(`CREATE TABLE spots AS
      SELECT n, ST_POINT(-74.1 + n % 20 / 50, 40.55 + n // 20 / 45) AS spot FROM range(300) AS r(n);
    SELECT ST_X(spot) AS x, ST_Y(spot) AS y, id FROM spots LEFT JOIN t ON ST_CONTAINS(geom, spot) ORDER BY n`);
  const outlines = expected.map(([id, rings]) => ({ id, edges: rings.flatMap(edgesOf) }));
  expect(found.filter(({ id }) => id !== null).length).toBeGreaterThan(100);
  expect(found.map(({ id }) => id)).toEqual(
    found.map(({ x, y }) => outlines.find(({ edges }) => crossings(edges, [x, y]) % 2 === 1)?.id ?? null),
  );
});

test('a record is rejected whole if one of its parts is, and an empty one gives NULL', async () => {
  const { rows, errors } = await load({
    columns: 'id INT, geom GEOMETRY',
    format: "csv FIELD_DELIMITER '|'",
    select: '$1, POINT(ST_DUMP($2))',
    content:
      '1|MULTIPOINT(1 1,2 2)\n2|GEOMETRYCOLLECTION(POINT(1 1),LINESTRING(0 0,1 1))\n3|MULTIPOINT EMPTY\n4|oops\n',
  });
  expect(rows).toEqual([
    [1, 'POINT (1 1)'],
    [1, 'POINT (2 2)'],
    [3, null],
  ]);
  expect(errors.map(({ line }) => line).sort()).toEqual([2, 4]);
});

test('text that goes straight to a column is not misread', async () => {
  const content = 'POINT(1.2.3)\nPOINT(1-2)\nPOINT(1e400 1)\nPOINT Z (1e-300 -2 3)\n';
  const { rows, errors } = await load({
    columns: 'geom GEOMETRY',
    format: "csv FIELD_DELIMITER '|'",
    select: '$1',
    content,
  });
  expect(rows).toEqual([['POINT Z (1e-300 -2 3)']]);
  expect(errors).toHaveLength(3);
});

test('distances are on the globe', async () => {
  const workspace = await Workspace.open();
  const square = "'POLYGON((0 -1,2 -1,2 1,0 1,0 -1))'";
  const cases = [
    ['ST_POINT(179.5, 0), ST_POINT(-179.5, 0)', DEGREE],
    ["ST_POINT(0, 0), ST_POINT(45, 90), 'kilometers'", (90 * DEGREE) / 1000],
    ["ST_POINT(0, 0), ST_POINT(0, 1), 'MILES'", DEGREE / 1609.344],
    ["ST_POINT(0, 0), ST_POINT(0, 1), 'FEET', false", DEGREE / 0.3048],
    // The quarter meridian of WGS 84.
    ['ST_POINT(0, 0), ST_POINT(0, 90), true', 10_001_965.729],
    ["ST_POINT(5, 3), 'LINESTRING(0 0, 10 0)'", 3 * DEGREE],
    ["'LINESTRING(0 0, 10 0)', ST_POINT(14, 0)", 4 * DEGREE],
    [`${square}, ST_POINT(1, 0)`, 0],
    [`${square}, 'LINESTRING(-5 0, 5 0)'`, 0],
    [`${square}, 'LINESTRING(4 0, 9 0)'`, 2 * DEGREE],
  ];
  const [row] = await workspace.sql(`SELECT ${cases.map(([args]) => `ST_DISTANCE(${args})`)}`);
  expect(Object.values(row)).toEqual(cases.map(([, meters]) => expect.closeTo(meters, 2)));
  expect(await workspace.column("SELECT ST_DISTANCE('POINT EMPTY', ST_POINT(0, 0))")).toEqual([null]);
  for (const [args, message] of [
    ['ST_POINT(40, -120), ST_POINT(0, 0)', '-120 is not a latitude'],
    [`${square}, ST_POINT(5, 0), true`, 'only between points'],
    ["ST_POINT(0, 0), ST_POINT(0, 0), 'yards'", 'The unit of ST_DISTANCE'],
  ])
    await expect(workspace.sql(`SELECT ST_DISTANCE(${args})`)).rejects.toThrow(message);
});

test('a geometry prints as DuckDB writes it, at any depth', async () => {
  const workspace = await Workspace.open();
  const texts = `['POINT EMPTY', 'POINT ZM (1 2 3 4)', 'MULTIPOINT (1 1, EMPTY, -0 0.1)', 'MULTILINESTRING M ((1 2 3, 4 5 6), EMPTY)',
    'MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)), EMPTY)', 'GEOMETRYCOLLECTION (POINT (1 2), GEOMETRYCOLLECTION EMPTY)']::GEOMETRY[]`;
  const [{ ours, theirs }] = await workspace.sql(
    `SELECT ${texts} AS ours, list_transform(ours, lambda g: ST_ASTEXT(g)) AS theirs`,
  );
  expect(ours).toEqual(theirs);
});
