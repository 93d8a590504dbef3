import { readdirSync, renameSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { randomFrom } from '../../bench/data.ts';
import { DecodedFile } from '../../connectors/files/decoded-file.ts';
import { Spill } from '../../connectors/files/spill.ts';
import { loadBlockCodec } from '../../src/codecs/blocks.ts';
import { loadDecompressor } from '../../src/codecs/compression.ts';
import { UnreadableFile } from '../../src/core/errors.ts';
import { killedAt } from '../support/crash.ts';
import { Folder } from '../support/folder.ts';
import { memoryFile } from '../support/memory-file.ts';
import { PACKERS } from '../support/packers.ts';
import { Workspace } from '../support/workspace.ts';

const { gzip } = PACKERS;
const lines = (from, to) => Array.from({ length: to - from }, (_, index) => `${from + index}\n`).join('');

async function surveyed(method, file, dataDirectory) {
  const content = new DecodedFile(file, await loadDecompressor(method), [], { isWanted: () => true, dataDirectory });
  await content.survey();
  return content;
}

async function unpacked(method, bytes) {
  const content = await surveyed(method, memoryFile(bytes));
  const into = Buffer.alloc(content.file.size);
  await content.read(into, 0);
  return into.toString();
}

for (const [method, { pack, reason }] of Object.entries(PACKERS)) {
  const hasMembers = ['gzip', 'zstd', 'bzip2'].includes(method);
  describe.skipIf(reason)(reason ?? method, () => {
    const text = lines(0, 120);

    test('P1: cut at any byte, it is an error and never a shorter success', async () => {
      const packed = pack(text);
      expect(await unpacked(method, packed)).toBe(text);
      for (let length = 1; length < packed.length; length++)
        await expect(unpacked(method, packed.subarray(0, length))).rejects.toThrow(UnreadableFile);
    });

    test('bytes after its end are an error', async () => {
      for (const rest of ['more', '\0\0more', 'x'])
        await expect(unpacked(method, Buffer.concat([pack(text), Buffer.from(rest)]))).rejects.toThrow(UnreadableFile);
    });

    if (hasMembers)
      test('members follow each other, with or without zeros after them', async () => {
        const packed = Buffer.concat([
          pack('a\n'),
          pack(''),
          pack('b\n'),
          Buffer.alloc(3),
          pack(text),
          Buffer.alloc(512),
        ]);
        expect(await unpacked(method, packed)).toBe(`a\nb\n${text}`);
        await expect(unpacked(method, packed.subarray(0, -520))).rejects.toThrow(/cut short/);
      });

    if (hasMembers || method === 'deflate')
      test('a flipped bit is an error, or changes nothing', async () => {
        const random = randomFrom(1);
        const packed = pack(text);
        for (let round = 0; round < 100; round++) {
          const flipped = Buffer.from(packed);
          flipped[Math.floor(random() * flipped.length)] ^= 1 << Math.floor(random() * 8);
          const result = await unpacked(method, flipped).catch((error) => error);
          if (result !== text) expect(result).toBeInstanceOf(UnreadableFile);
        }
      });

    test('large content is read from any byte, and is decoded again only where no disk takes it', async () => {
      const size = 34 * 2 ** 20;
      const packed = pack(Buffer.concat([Buffer.from('start'), Buffer.alloc(size - 5, 'a'), Buffer.from('end')]));
      const folder = new Folder();
      for (const hasDisk of [true, false]) {
        const file = memoryFile(packed);
        const content = await surveyed(method, file, folder.path(hasDisk ? '.' : 'missing'));
        const firstPass = file.reads.length;
        const into = Buffer.alloc(8);
        expect(content.file.size).toBe(size + 3);
        expect(into.toString('latin1', 0, await content.read(into, size - 2))).toBe('aaend');
        expect(into.toString('latin1', 0, await content.read(into, 2))).toBe('artaaaaa');
        expect(file.reads.length === firstPass).toBe(hasDisk);
        expect(readdirSync(folder.root)).toEqual([]);
        await content.close();
      }
    });
  });
}

test.skipIf(PACKERS.zstd.reason)('skippable zstd frames are passed over', async () => {
  const skippable = Buffer.from('502a4d1803000000616263', 'hex');
  const frame = PACKERS.zstd.pack('a\n');
  expect(await unpacked('zstd', Buffer.concat([skippable, frame, skippable, frame, skippable]))).toBe('a\na\n');
});

test.skipIf(PACKERS.bzip2.reason)('a bzip2 block is unpacked whole, within its limit', async () => {
  const unpack = await loadBlockCodec('bzip2');
  const text = lines(0, 30_000);
  const packed = Buffer.concat([PACKERS.bzip2.pack(text), PACKERS.bzip2.pack('x')]);
  expect(Buffer.from(unpack(packed, text.length + 1)).toString()).toBe(`${text}x`);
  expect(() => unpack(packed, text.length)).toThrow(/more than/);
  expect(() => unpack(packed.subarray(0, -1), 2 ** 20)).toThrow(/cut short/);
});

const script = (options = '', mode = '') => `DROP PIPELINE IF EXISTS p; CREATE OR REPLACE TABLE t (n INT);
  CREATE ${mode} PIPELINE p SOURCE FILESYSTEM PREFIX 'in' ${options} EXTRACT FORMAT csv INTO t SELECT $1;
  START PIPELINE p`;

test('the method is that of the extension in any case, unless it is stated', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv.GZ', gzip.pack('1\n'));
  workspace.writeOld('in/b.csv', '2\n');
  workspace.writeOld('in/c.gz', '');
  workspace.writeOld('in/packed', gzip.pack('3\n'));
  workspace.writeOld('in/plain.gz', '4\n');
  workspace.writeOld('in/x.xz', 'x');
  const load = async (options) =>
    (await workspace.run(script(options))) ? workspace.column('FROM t') : workspace.logs.at(-1);
  expect(await load("FILTER '[abc]*'")).toEqual([1, 2]);
  expect(await load("FILTER 'packed'")).toMatch(/the file is compressed/);
  expect(await load("FILTER 'packed' COMPRESSION_METHOD gzip")).toEqual([3]);
  expect(await load("FILTER 'plain.gz'")).toMatch(/cannot be unpacked as gzip.*COMPRESSION_METHOD, or 'none'/);
  expect(await load("FILTER 'plain.gz' COMPRESSION_METHOD 'NONE'")).toEqual([4]);
  expect(await load("FILTER 'x.xz'")).toMatch(/xz is not read/);
  await expect(load('COMPRESSION_METHOD zip')).rejects.toThrow(/COMPRESSION_METHOD takes 'auto' or/);
  await expect(workspace.sql(script('COMPRESSION_METHOD gzip').replace('csv', 'parquet'))).rejects.toThrow(
    /PARQUET files name their own codecs/,
  );
});

test('no row is loaded from a large file whose last checksum fails', async () => {
  const workspace = await Workspace.open();
  const packed = gzip.pack(`${'1'.padEnd(999)}\n`.repeat(40_000));
  packed[packed.length - 6] ^= 1;
  workspace.writeOld('in/a.gz', packed);
  expect(await workspace.run(script())).toBe(false);
  expect(workspace.logs.at(-1)).toMatch(/a\.gz: the file cannot be unpacked as gzip: incorrect data check/);
  expect(await workspace.column('SELECT count(*)::INT FROM t')).toEqual([0]);
});

test('appended members are tailed, through a rename, and a rewritten file is held', async () => {
  const workspace = await Workspace.open();
  const totals = async () => (await workspace.sql('SELECT count(*)::INT AS count, max(n) AS last FROM t'))[0];
  workspace.write('in/a.gz', gzip.pack(lines(0, 60_000)));
  await workspace.sql(script('', 'CONTINUOUS'));
  await expect.poll(totals).toEqual({ count: 60_000, last: 59_999 });
  for (const [index, text] of ['60000\n600', '01\n', '60002\n'].entries()) {
    workspace.append('in/a.gz', gzip.pack(text));
    await expect.poll(totals).toEqual({ count: 60_001 + index, last: 60_000 + index });
  }
  renameSync(workspace.path('in/a.gz'), workspace.path('in/a.gz.1'));
  workspace.append('in/a.gz.1', gzip.pack('60003\n'));
  await expect.poll(totals).toEqual({ count: 60_004, last: 60_003 });
  workspace.write('in/a.gz.1', gzip.pack(lines(1, 70_000)));
  await expect.poll(() => workspace.files()).toEqual({ 'a.gz.1': 'CHANGED' });
  expect(await totals()).toEqual({ count: 60_004, last: 60_003 });
});

test('F4: killed after the first third of a large file, it resumes inside it', async () => {
  const workspace = await Workspace.open();
  const count = 36_000;
  // A bad record, past the limit, is what ends the first commit there.
  const line = (_, n) => `${n === count / 3 ? 'bad' : n},${'x'.repeat(1000)}\n`;
  workspace.writeOld('in/a.csv.gz', gzip.pack(Array.from({ length: count }, line).join('')));
  workspace.write('load.sql', script());
  await workspace.reopen(() => killedAt('committed', 1, ['run', 'load.sql', '--data', 'data'], workspace.root));
  const [loaded] = await workspace.column('SELECT count(*)::INT FROM t');
  expect(loaded).toBeGreaterThan(0);
  expect(loaded).toBeLessThanOrEqual(count / 3);
  // A look that loads nothing gives the content's room on the disk back too.
  const closing = vi.spyOn(Spill.prototype, 'close');
  onTestFinished(() => closing.mockRestore());
  await workspace.sql('EXPLAIN PIPELINE p');
  expect(closing).toHaveBeenCalledOnce();
  expect(await workspace.run('START PIPELINE p ERROR LIMIT 1')).toBe(true);
  expect(await workspace.column('FROM t')).toEqual([...Array(count).keys()].filter((n) => n !== count / 3));
  expect(await workspace.errors()).toMatchObject([{ line: count / 3 + 1 }]);
});
