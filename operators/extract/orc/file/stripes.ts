import type { ByteRange, FileBytes, Group } from '../../../../src/core/container.ts';
import type { Path } from '../../../../src/core/field.ts';
import { grouped } from '../../../../src/core/names.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, type Compression, StreamKind, type StripeLayout } from '../layout.ts';
import type { Message } from './message.ts';
import { type FileType, selectTypes } from './schema.ts';
import { Footer, readFooter, readTail, type Tail } from './tail.ts';

const StripeInformation = { offset: 1, indexLength: 2, dataLength: 3, footerLength: 4, rows: 5 };
const StripeFooter = { streams: 1, encodings: 2, timeZone: 3 };
const Stream = { kind: 1, column: 2, length: 3 };
const Encoding = { kind: 1, dictionarySize: 2 };
const EncodingKind = { dictionary: 1, directV2: 2, dictionaryV2: 3 };
const Calendar = { unknown: 0, hybrid: 1 };
const JAVA_WRITER = 0;
const VALUE_STREAMS: readonly number[] = Object.values(StreamKind);

const MAX_STRIPE_ROWS = 2 ** 31 - 1;
/** The densest rows are NULLs: two bytes stand for 130 bytes of their flags. */
const MAX_ROWS_PER_BYTE = 520;

interface Stripe {
  readonly start: number;
  readonly footerStart: number;
  readonly footerLength: number;
  readonly rows: number;
}

export async function* listStripes(file: FileBytes, paths: readonly Path[]): AsyncGenerator<Group, void> {
  // Hive writes a file of no bytes for a bucket with no rows.
  if (file.size === 0) return;
  const tail = await readTail(file);
  const { footer, compression, unpacker } = tail;
  const { types, unselected } = selectTypes(footer, paths);
  const isFromJava = footer.number(Footer.writer) === JAVA_WRITER;
  const calendar = footer.number(Footer.calendar);
  const isHybridCalendar = calendar === Calendar.hybrid || (calendar === Calendar.unknown && isFromJava);

  for (const stripe of stripesOf(tail)) {
    const { rows, footerStart, footerLength } = stripe;
    if (rows === 0) continue;
    const stripeFooter = await readFooter(file, footerStart, footerLength, unpacker, "a stripe's footer");
    const { root, ranges, size } = locateColumns(types, stripe, stripeFooter);
    const timeZone = stripeFooter.text(StripeFooter.timeZone);
    const detail: StripeLayout = { rows, root, unselected, compression, timeZone, isFromJava, isHybridCalendar };
    yield { rows, size, load: async () => ({ bytes: await file.read(ranges), detail }) };
  }
}

/** All are checked before the first is read, so that a footer that is wrong loads nothing. */
function stripesOf({ footer, compression, bodyEnd }: Tail): Stripe[] {
  let end = 0;
  const stripes = Array.from(footer.messages(Footer.stripes), (stripe): Stripe => {
    const start = stripe.number(StripeInformation.offset);
    const dataLength = stripe.number(StripeInformation.dataLength);
    const footerStart = start + stripe.number(StripeInformation.indexLength) + dataLength;
    const footerLength = stripe.number(StripeInformation.footerLength);
    const rows = stripe.number(StripeInformation.rows);
    if (start < end) throw damaged('its stripes overlap');
    end = footerStart + footerLength;
    if (end > bodyEnd) throw damaged('a stripe reaches past the end of its data');
    if (rows > mostRowsIn(dataLength, compression)) {
      throw damaged(`a stripe of ${grouped(dataLength)} bytes claims ${grouped(rows)} rows`);
    }
    return { start, footerStart, footerLength, rows };
  });
  const rows = stripes.reduce((sum, stripe) => sum + stripe.rows, 0);
  const stated = footer.has(Footer.rows) ? footer.number(Footer.rows) : rows;
  if (rows !== stated) throw damaged(`its footer counts ${grouped(stated)} rows, and its stripes ${grouped(rows)}`);
  return stripes;
}

function mostRowsIn(dataLength: number, { codec, chunkBytes }: Compression): number {
  const unpacked = codec === 'none' ? dataLength : Math.ceil(dataLength / 4) * chunkBytes;
  return Math.min(MAX_STRIPE_ROWS, (unpacked + 1) * MAX_ROWS_PER_BYTE);
}

/** Finds the streams of the selected types, and where each will be once they are read one after the other. */
function locateColumns(
  types: FileType,
  stripe: Stripe,
  footer: Message,
): { root: ColumnLayout; ranges: ByteRange[]; size: number } {
  const encodings = Array.from(footer.messages(StripeFooter.encodings), (encoding) => ({
    kind: encoding.number(Encoding.kind),
    dictionarySize: encoding.number(Encoding.dictionarySize),
  }));
  const streamsById = new Map<number, Record<number, [number, number]>>();

  function layOut({ id, children, ...type }: FileType): ColumnLayout {
    const encoding = encodings[id];
    if (!encoding || encoding.kind > EncodingKind.dictionaryV2) throw damaged('a column has no known encoding');
    const hasDictionary = encoding.kind === EncodingKind.dictionary || encoding.kind === EncodingKind.dictionaryV2;
    const streams = {};
    streamsById.set(id, streams);
    return {
      ...type,
      hasRunsV2: encoding.kind >= EncodingKind.directV2,
      dictionarySize: hasDictionary ? encoding.dictionarySize : undefined,
      streams,
      children: children.map(layOut),
    };
  }
  const root = layOut(types);

  const ranges: { start: number; length: number }[] = [];
  let start = stripe.start;
  let size = 0;
  for (const stream of footer.messages(StripeFooter.streams)) {
    const kind = stream.number(Stream.kind);
    const length = stream.number(Stream.length);
    const streams = streamsById.get(stream.number(Stream.column));
    if (streams && length > 0 && VALUE_STREAMS.includes(kind)) {
      if (streams[kind]) throw damaged('a stream is listed twice');
      streams[kind] = [size, size + length];
      size += length;
      const last = ranges.at(-1);
      if (last && last.start + last.length === start) last.length += length;
      else ranges.push({ start, length });
    }
    start += length;
  }
  if (start !== stripe.footerStart) throw damaged("a stripe's streams do not add up to its length");
  return { root, ranges, size };
}
