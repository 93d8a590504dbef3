import { type Chunk, DataPage, Encoding, type Leaf } from './metadata.ts';
import { pageOpener } from './open-page.ts';
import { encodingOf, type Page } from './pages.ts';
import { countIn, damaged, ThriftReader } from './thrift.ts';

/** Passes over a run in DELTA_BINARY_PACKED, and says whether it has no more than `most` numbers. */
function isSoundRun(reader: ThriftReader, bytes: Buffer, most: number): boolean {
  const [blockSize, parts, count] = Array.from({ length: 4 }, () => reader.unsigned());
  const partSize = blockSize / parts;
  if (count > most || (count > 1 && !(partSize > 0 && partSize % 8 === 0))) return false;
  // The first number is in the header. A block has its least delta, the width of each part, and the parts that it needs.
  for (let left = count - 1; left > 0; ) {
    reader.unsigned();
    const widths = bytes.subarray(reader.at, reader.at + parts);
    reader.at += parts;
    for (let part = 0; part < widths.length && left > 0; part++, left -= partSize)
      reader.at += (widths[part] * partSize) / 8;
  }
  return true;
}

/** For strings in a delta encoding, DuckDB allocates as many lengths as the packed page states. */
export async function checkDeltaCounts(pages: readonly Page[], chunk: Chunk, leaf: Leaf): Promise<void> {
  for (const page of pages) {
    const encoding = encodingOf(page);
    if (encoding !== Encoding.deltaLengths && encoding !== Encoding.deltaStrings) continue;
    const { values } = (await pageOpener(chunk, leaf))(page);
    const reader = new ThriftReader(values);
    const isSound = (): boolean => isSoundRun(reader, values, countIn(page.details, DataPage.values));
    // The lengths of the prefixes come before those of the rest.
    if (values.length > 0 && !(isSound() && (encoding === Encoding.deltaLengths || isSound())))
      throw damaged(`a page of column ${leaf.name} has more lengths than it can hold`);
  }
}
