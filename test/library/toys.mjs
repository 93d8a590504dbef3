// A program with sources, a format and a target of its own. It loads them until it is idle, or is killed.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { fileSource, json, merge, messageSource, open, RowRefusal, recordFormat } from 'penstock';

const count = Number(process.argv[2]);
const upTo = (end) => Array.from({ length: end }, (_, index) => index);

// Streams 0 and 1 are messages, at every other position, a few to a page.
const queue = messageSource({
  id: 'queue',
  streams: () => ['0', '1'],
  read: (stream, from) =>
    upTo(count)
      .slice(Math.ceil(from / 2), Math.ceil(from / 2) + 70)
      .map((n) => ({ position: n * 2, value: JSON.stringify({ stream, n }) })),
});

// Stream 2 is a file that grows, in which each record follows its length.
const frames = Buffer.concat(upTo(count).map((n) => Buffer.from(`${String.fromCharCode(`${n}`.length)}${n}`)));
const tape = fileSource({
  id: 'tape',
  list: () => [{ name: 'tape', size: frames.length, modified: count }],
  read: async (_, position, length) => frames.subarray(position, position + Math.min(length, 100)),
});
const framed = recordFormat({
  name: 'framed',
  frame: (bytes) => 1 + bytes[0],
  decode: (bytes) => ({ stream: 2, n: Number(Buffer.from(bytes.subarray(1))) }),
});

// The target is one file, which is replaced whole.
const stored = () =>
  existsSync('target.json') ? JSON.parse(readFileSync('target.json', 'utf8')) : { version: 0, state: {}, rows: [] };
const target = {
  tables: { events: { stream: 'INT NOT NULL', n: 'INT NOT NULL', copy: 'BIGINT' } },
  load: () => ({ version: stored().version, state: Object.entries(stored().state) }),
  commit({ version, state, rows }) {
    const before = stored();
    if (before.version !== version) return false;
    const added = Array.from(rows.events, ({ stream, n, copy }) => [stream, n, Number(copy)]);
    if (added.some(([stream, n, copy]) => stream === 1 && n === 5 && copy === 1)) throw new RowRefusal('not that one');
    const after = {
      version: version + 1,
      state: { ...before.state, ...Object.fromEntries(state) },
      rows: [...before.rows, ...added],
    };
    writeFileSync('target.new', JSON.stringify(after));
    renameSync('target.new', 'target.json');
    return true;
  },
};

const db = await open();
await db.sql('CREATE TABLE events (stream INT, n INT, copy INT)');
await db.connect('own', target);
const rows = merge({ queue: queue.extract(json()), tape: tape.extract(framed) })
  .select({ stream: '$stream::INT', n: '$n::INT' })
  .flatMap(async (row) => {
    if (row.n % 50 === 49) throw new Error('no good');
    return upTo(row.n % 3).map((copy) => ({ ...row, copy }));
  });
const pipeline = await db.pipeline('p', [rows.into('events'), rows.into('own.events')]);
const status = await pipeline.run({ untilIdle: true });
const warehouse = await db.sql('FROM events');
const [{ errors }] = await db.sql(
  "SELECT count(*)::INT AS errors FROM sys.pipeline_errors WHERE error_message = 'not that one'",
);
await db.close();
console.log(JSON.stringify({ status, errors, warehouse: warehouse.map(Object.values), own: stored().rows }));
