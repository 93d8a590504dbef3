import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Entry } from '../../connectors/files/file-ledger.ts';
import { examineLayers } from '../../connectors/files/layers.ts';
import { extendMark } from '../../connectors/files/mark.ts';
import { memoryFile } from '../support/memory-file.ts';
import { Workspace } from '../support/workspace.ts';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const utf16 = (text) => Buffer.from(text, 'utf16le');

async function loader() {
  const workspace = await Workspace.open();
  return (charset, content, name = 'a.txt') =>
    workspace.load({ columns: 'v VARCHAR', format: `csv CHARSET_NAME '${charset}'`, select: '$1', content, name });
}

test('text arrives exactly', async () => {
  const load = await loader();
  for (const [charset, content, value] of [
    ['windows-1252', hex('80 93 e9 0a'), '€“é'],
    ['ISO-8859-1', hex('80 e9 0a'), '\x80é'],
    ['Shift_JIS', hex('83 5c 93 fa 0a'), 'ソ日'],
    ['gb18030', hex('c4 e3 84 31 a4 37 0a'), '你\ufffd'],
    ['IBM1047', hex('c8 89 ad bd 15'), 'Hi[]'],
    ['cp037', hex('c8 89 ba bb 25'), 'Hi[]'],
    ['UTF-16', utf16('\ufeff😀\ufffd\u0a0a\u0a00\r\n'), '😀\ufffd\u0a0a\u0a00'],
    ['UTF-16', utf16('\ufeff😀é').swap16(), '😀é'],
    ['utf_16be', utf16('é\n').swap16(), 'é'],
    ['UTF8', 'é\n', 'é'],
  ])
    expect(await load(charset, content), charset).toEqual({ rows: [[value]], errors: [] });
  expect((await load('latin1', '', 'a.txt')).rows).toEqual([]);
  expect((await load('latin1', gzipSync(hex('e9 0a')), 'b.gz')).rows).toEqual([['é']]);
});

test('a character is whole wherever the file is cut into steps', async () => {
  const load = await loader();
  const long = `a${'😀'.repeat(300_000)}`;
  expect((await load('UTF-16LE', utf16(`${long}\nb\n`))).rows).toEqual([[long], ['b']]);
  const wide = Buffer.concat([hex('61'), Buffer.alloc(1_200_000, hex('93 fa'))]);
  expect((await load('sjis', wide)).rows).toEqual([[`a${'日'.repeat(600_000)}`]]);
});

test('bytes that are no character reject their record, and only that', async () => {
  const load = await loader();
  for (const [charset, content] of [
    ['ascii', hex('61 0a e9 0a 62 0a')],
    ['Shift_JIS', hex('61 0a 83 0a 62 0a')],
    ['UTF-16LE', utf16('a\n\ud83dx\nb\n')],
    ['UTF-16LE', utf16('a\n\ude00\nb\n')],
  ])
    expect(await load(charset, content), charset).toMatchObject({ rows: [['a'], ['b']], errors: [{ line: 2 }] });
  for (const [charset, content] of [
    ['Shift_JIS', hex('61 0a 62 83')],
    ['UTF-16LE', utf16('a\nbc').subarray(0, -1)],
    ['UTF-16LE', utf16('a\nb\ud83d')],
  ])
    expect(await load(charset, content), charset).toMatchObject({ rows: [['a']], errors: [{ line: 2 }] });
});

test('a name that cannot be read, or that the file contradicts, is refused', async () => {
  const load = await loader();
  for (const name of ['klingon', 'utf-7', 'base64', 'utf-32', 'ISO-2022-JP', '__proto__', '-'])
    await expect(load(name, 'a\n'), name).rejects.toThrow(/is not a character set that can be read/);
  await expect(load('latin1', '\ufeffé\n')).rejects.toThrow(/marked as UTF-8/);
  await expect(load('latin1', utf16('\ufeffa\n'))).rejects.toThrow(/is UTF-16/);
  await expect(load('latin1', gzipSync('a\n'))).rejects.toThrow(/COMPRESSION_METHOD 'gzip'/);
  await expect(load('UTF-16BE', utf16('\ufeffa\n'))).rejects.toThrow(/marked as UTF-16LE/);
  await expect(load('UTF-16', utf16('a\n'))).rejects.toThrow(/no byte order mark/);
  const messages = `CREATE TABLE t (v VARCHAR); CREATE PIPELINE k SOURCE KAFKA BOOTSTRAP_SERVERS '127.0.0.1:1' TOPIC 'a'
    EXTRACT FORMAT csv CHARSET_NAME 'latin1' INTO t SELECT $1`;
  await expect((await Workspace.open()).sql(messages)).rejects.toThrow(/CHARSET_NAME applies to files/);
});

test('a line that is appended to a large log is found without decoding the log again', async () => {
  const coding = { compression: undefined, charset: 'latin1', label: '/latin1' };
  const reading = { format: { scanning: { createSplitter: () => () => 0 } } };
  const context = { reading, credits: { sliceBytes: 1 << 20, acquire: async () => {} }, isWanted: () => true };
  let log = Buffer.alloc(16 << 20, 'caf\xe9 au lait 12\n', 'latin1');
  const entry = Object.assign(new Entry('id', undefined, memoryFile(log).file), { trustedUntil: Infinity });
  let place = { position: 0 };
  const readOn = async () => {
    const file = memoryFile(log);
    const { pass } = await examineLayers(file, coding, { entry, place, furthest: place, context });
    let last = Buffer.alloc(0);
    const emit = ({ bytes }) => {
      place = { position: place.position + bytes.length, source: extendMark(pass.marking, bytes, place.source) };
      last = bytes;
    };
    await pass.emit({ isWanted: true, emit });
    return { last: last.toString(), read: file.reads.reduce((sum, [, length]) => sum + length, 0) };
  };
  await readOn();
  for (const line of ['un thé\n', 'deux thés\n']) {
    log = Buffer.concat([log, Buffer.from(line, 'latin1')]);
    const { last, read } = await readOn();
    expect(last).toBe(line);
    expect(read).toBeLessThan(log.length / 8);
  }
});
