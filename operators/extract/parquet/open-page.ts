import { messageOf } from '../../../src/core/errors.ts';
import { bufferOf } from '../../../src/core/vector.ts';
import { codecOf } from './codecs.ts';
import { type Chunk, DataPage, DataPageV2, Encoding, type Leaf, PageHeader } from './metadata.ts';
import { encodingOf, type Page } from './pages.ts';
import { countIn, damaged, numberIn, Wire } from './thrift.ts';

export interface OpenPage {
  readonly page: Page;
  readonly levels: Buffer;
  readonly values: Buffer;
  readonly encoding: number | undefined;
}

function levelsLength(bytes: Buffer, { details }: Page, { maxRepetition, maxDefinition }: Leaf): number {
  let length = 0;
  for (const [max, id] of [
    [maxRepetition, DataPage.repetitionEncoding],
    [maxDefinition, DataPage.definitionEncoding],
  ]) {
    if (max === 0) continue;
    const isPacked = numberIn(details, id) === Encoding.bitPacked;
    length += isPacked
      ? Math.ceil((countIn(details, DataPage.values) * (32 - Math.clz32(max))) / 8)
      : 4 + bytes.readUInt32LE(length);
  }
  return length;
}

/** Unpacks a page of this chunk, and parts its levels from its values. */
export async function pageOpener({ codec }: Chunk, leaf: Leaf): Promise<(page: Page) => OpenPage> {
  const unpack = await codecOf(codec, leaf.name).load?.();
  return (page) => {
    const { header, field, details, body } = page;
    const isV2 = field === PageHeader.dataV2;
    const size = countIn(header, PageHeader.unpackedSize);
    const outside = isV2
      ? countIn(details, DataPageV2.definitionSize) + countIn(details, DataPageV2.repetitionSize)
      : 0;
    const isPacked = unpack && body.length > outside && !(isV2 && details[DataPageV2.isCompressed]?.[0] === Wire.false);
    try {
      const rest = isPacked ? bufferOf(unpack(body.subarray(outside), size - outside)) : body.subarray(outside);
      if (outside + rest.length !== size) throw new Error('it is not of the size that it states');
      const inside = field === PageHeader.data ? levelsLength(rest, page, leaf) : 0;
      const levels = isV2 ? body.subarray(0, outside) : rest.subarray(0, inside);
      return { page, levels, values: rest.subarray(inside), encoding: encodingOf(page) };
    } catch (error) {
      throw damaged(`a page of column ${leaf.name} cannot be unpacked: ${messageOf(error)}`);
    }
  };
}
