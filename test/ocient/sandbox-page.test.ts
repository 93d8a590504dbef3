import { readFileSync } from 'node:fs';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { corpus } from '../support/corpus.ts';
import { filledIn, referencePage, statement } from '../support/reference.ts';
import { withS3 } from '../support/s3.ts';
import { Workspace } from '../support/workspace.ts';

const PAGE = 'ocient-sandbox-pipelines';
const isoDay = (digits) => digits.replace(/(....)(..)/, '$1-$2-');
const valuesOf = async (workspace, query) => (await workspace.sql(query)).map(Object.values);
/** The page leaves a comment after some statements. */
const printed = (context, opening) => statement(referencePage(context, PAGE).replace(/; +--.*/g, ';'), opening);

withS3("Ocient's sandbox page", (s3) => {
  async function publish(key, Body) {
    const rig = await s3.open();
    await s3.server.client.send(new PutObjectCommand({ Bucket: rig.bucket, Key: key, Body, ACL: 'public-read' }));
    return rig;
  }

  test('weather, with no keys', async (context) => {
    const content = readFileSync(corpus(context, 'noaa-ghcn/1800.csv'), 'utf8');
    const { workspace, bucket } = await publish('csv/1800.csv', content);
    const pipeline = filledIn(printed(context, 'CREATE PIPELINE pipe_ghcn'), {
      'https://s3.us-east-1.amazonaws.com': s3.server.endpoint,
      'noaa-ghcn-pds': bucket,
      '[ ... ]': "['csv/1800.csv']",
      '...': '$7 AS source',
    });
    await workspace.run(`CREATE TABLE public.ghcn_daily (
      station_id VARCHAR(11) NOT NULL, obs_date DATE TIME KEY BUCKET(365, DAY) NOT NULL, element VARCHAR(4), value INT, source VARCHAR);
      ${pipeline} START PIPELINE pipe_ghcn`);
    // The statement skips a header line, and this file has none.
    const expected = parse(content, { from: 2 }).map((row) => [row[0], isoDay(row[1]), row[2], Number(row[3]), row[6]]);
    expect(expected).toHaveLength(1824);
    expect(await valuesOf(workspace, 'FROM ghcn_daily')).toEqual(expected);
  });

  test('GDELT, with its points', async (context) => {
    const events = parse(readFileSync(corpus(context, 'gdelt/events-1982-57col.tsv')), {
      delimiter: '\t',
      quote: null,
    });
    // Every event of the sample has a place, so one more is made without.
    events.push(events[0].with(53, '').with(54, ''));
    const { workspace, bucket } = await publish('events/1982.csv', events.map((row) => `${row.join('\t')}\n`).join(''));
    await workspace.run(`CREATE TABLE public.gdelt_events (global_event_id BIGINT, event_date DATE, event_code VARCHAR,
        action_geo_lat DOUBLE, action_geo_long DOUBLE, action_geo_point POINT);
      CREATE PIPELINE pipe_gdelt SOURCE ${s3.server.source(bucket)} FILTER 'events/*'
      ${filledIn(printed(context, 'EXTRACT FORMAT delimited'), { '...': '$27 AS event_code,' })} START PIPELINE pipe_gdelt`);
    const query =
      'SELECT * EXCLUDE (action_geo_point), ST_Y(action_geo_point), ST_X(action_geo_point) FROM gdelt_events';
    const expected = events.map((row) => {
      const place = [row[53], row[54]].map((text) => (text === '' ? null : Number(text)));
      return [Number(row[0]), isoDay(row[1]), row[26], ...place, ...place];
    });
    expect(expected).toHaveLength(202);
    expect(await valuesOf(workspace, query)).toEqual(expected);
  });
});

test('both generations of taxi files load through one pipeline', async (context) => {
  const workspace = await Workspace.open();
  const pipeline = filledIn(printed(context, 'CREATE PIPELINE pipe_taxi_lower'), {
    '/mnt/ociforge-data/taxi/lower/': corpus(context, 'nyc-taxi'),
    '...': '$"passenger_count" AS passengers, $"airport_fee" AS airport_fee, $"total_amount" AS total',
  });
  await workspace.run(`CREATE TABLE public.yellow_taxi (
    vendor_id INT, pickup_ts TIMESTAMP, dropoff_ts TIMESTAMP, passengers INT, airport_fee DECIMAL(6,2), total DECIMAL(9,2));
    ${pipeline} START PIPELINE pipe_taxi_lower`);
  // The sums are pyarrow's.
  expect(
    await valuesOf(
      workspace,
      `SELECT count(*), sum(vendor_id), min(pickup_ts), sum(total), count(airport_fee), sum(airport_fee)
       FROM yellow_taxi GROUP BY pickup_ts > '2025-01-01' ORDER BY 3`,
    ),
  ).toEqual([
    [10_000, 16_438, '2019-01-01 00:00:50', '157242.31', 0, null],
    [5000, 9015, '2025-02-01 00:00:22', '125524.09', 3875, '498.75'],
  ]);
  expect(workspace.logs.filter((line) => line.includes('has no $airport_fee'))).toHaveLength(1);
});

test('the zones load as printed from single polygons, and the same through ST_DUMP', async (context) => {
  const workspace = await Workspace.open();
  const zones = parse(readFileSync(corpus(context, 'nyc-taxi/taxi_zones_wkt.csv')), { columns: true });
  // The page has another tool split the multipolygons first.
  const polygons = zones.flatMap(({ Geometry: text, LocationID: id }) =>
    text.match(/\(\([^(].*?\)\)/g).map((rings) => ({ id: Number(id), text: `POLYGON ${rings}` })),
  );
  workspace.writeOld('in/zones.csv', polygons.map(({ id, text }) => `"${text}",${id}\n`).join(''));
  await workspace.run(`CREATE TABLE zones (location_id INT, geom POLYGON); CREATE TABLE dumped (location_id INT, geom POLYGON);
    CREATE PIPELINE split SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO zones ${printed(context, 'SELECT INT($2)')}
    CREATE PIPELINE whole SOURCE FILESYSTEM PREFIX '${corpus(context, 'nyc-taxi')}' FILTER '*.csv' EXTRACT FORMAT csv HEADER
    INTO dumped SELECT $LocationID, ST_FORCECCW(ST_DUMP($Geometry)); START PIPELINE split; START PIPELINE whole`);

  const rows = await valuesOf(workspace, 'FROM zones');
  expect([zones.length, rows.map(([id]) => id)]).toEqual([263, polygons.map(({ id }) => id)]);
  const outerRing = (text) =>
    text
      .match(/\(\((.*?)\)/)[1]
      .split(', ')
      .map((point) => point.split(' ').map(Number));
  rows.forEach(([, text], index) => {
    const ring = outerRing(text);
    const [x0, y0] = ring[0];
    const area = ring
      .slice(1)
      .reduce((sum, [x, y], at) => sum + (ring[at][0] - x0) * (y - y0) - (x - x0) * (ring[at][1] - y0), 0);
    expect(area).toBeGreaterThan(0);
    expect(ring.map(String).sort()).toEqual(outerRing(polygons[index].text).map(String).sort());
  });
  expect(await valuesOf(workspace, 'FROM dumped')).toEqual(rows);
  // The Empire State Building is in Midtown South.
  expect(
    await workspace.column('SELECT location_id FROM zones WHERE ST_CONTAINS(geom, ST_POINT(-73.9857, 40.7484))'),
  ).toEqual([164]);
});
