// A small load through the built library, at whose end it caches its bytecode: node first-load.cjs DATA
const { csv, filesystem, open } = require('../dist/index.cjs');

open(process.argv[2]).then(async (db) => {
  await db.sql('CREATE TABLE mapped (station VARCHAR, value INT)');
  const rows = filesystem({ prefix: 'examples/weather/landing', filter: '**/*.csv' })
    .extract(csv({ num_header_lines: 1 }))
    .select({ station: '$1', value: '$4::INT' })
    .map((row) => row);
  await (await db.pipeline('mapped', rows.into('mapped'))).run({ untilIdle: true });
  await db.sql('FROM mapped');
  await db.close();
});
