// The README's job, by the library, which it gets by `import` or `require`. It prints what it loaded.
const [data, prefix, kind] = process.argv.slice(2);

async function main() {
  const { csv, filesystem, open } = kind === 'import' ? await import('penstock') : require('penstock');
  const db = await open(data);
  await db.sql('CREATE TABLE readings (station VARCHAR NOT NULL, day DATE, value INT, file VARCHAR)');
  const readings = filesystem({ prefix, filter: '**/*.csv' })
    .extract(csv({ num_header_lines: 1 }))
    .where("$3 = 'TMAX'")
    .select({ station: '$1', day: "TO_DATE($2, 'yyyyMMdd', 'java')", value: '$4::INT', file: "METADATA('filename')" })
    .map(async (row) => row);
  const pipeline = await db.pipeline('weather', readings.into('readings'));
  if (!(pipeline.status$ instanceof require('rxjs').Observable)) throw new Error('The library has an rxjs of its own.');
  await pipeline.run({ untilIdle: true });
  for (const row of await db.sql('SELECT station, day, value FROM readings')) console.log(JSON.stringify(row));
  await db.close();
}
main();
