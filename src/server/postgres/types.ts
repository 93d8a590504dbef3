import { blobBytes, blobText } from '../../core/blob-text.ts';
import type { Json } from '../../core/json.ts';
import type { Parameter } from '../../engine/protocol.ts';

/** A type of PostgreSQL's, which takes the warehouse's values as the engine gives them. */
export interface PgType {
  readonly oid: number;
  readonly arrayOid?: number;
  text(cell: Json): string;
  /** A parameter that was sent as text. Unless set, the warehouse casts the text. */
  parse?(text: string): Parameter;
  readonly binary?: { write(cell: Json): Buffer; read(bytes: Buffer): Parameter };
}

const plain = (cell: Json): string => (typeof cell === 'object' ? JSON.stringify(cell) : String(cell));

function fixed(size: number, write: (bytes: Buffer, cell: Json) => unknown, read: (bytes: Buffer) => Parameter) {
  return {
    read,
    write(cell: Json): Buffer {
      const bytes = Buffer.alloc(size);
      write(bytes, cell);
      return bytes;
    },
  };
}

function exactly(text: string): Parameter {
  if (!/^-?\d{1,19}$/.test(text)) return text;
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

function integer(oid: number, arrayOid: number, size: number): PgType {
  const binary = fixed(
    size,
    (bytes, cell) =>
      size === 8 ? bytes.writeBigInt64BE(BigInt(String(cell))) : bytes.writeIntBE(Number(cell), 0, size),
    (bytes) => (size === 8 ? exactly(String(bytes.readBigInt64BE())) : bytes.readIntBE(0, size)),
  );
  return { oid, arrayOid, text: plain, parse: exactly, binary };
}

function float(oid: number, arrayOid: number, name: 'Float' | 'Double'): PgType {
  const binary = fixed(
    name === 'Float' ? 4 : 8,
    (bytes, cell) => bytes[`write${name}BE`](Number(cell)),
    (bytes) => bytes[`read${name}BE`](),
  );
  return { oid, arrayOid, text: plain, binary };
}

const bytesOf = (cell: Json): Buffer => blobBytes(String(cell));

const UTF8 = {
  write: (cell: Json) => Buffer.from(plain(cell)),
  read: (bytes: Buffer) => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes),
};

/** DuckDB has `0044-03-15 (BC) 12:00:00`, and PostgreSQL the era at the end. */
const time = (oid: number, arrayOid: number): PgType => ({
  oid,
  arrayOid,
  text: (cell) => String(cell).replace(/ \(BC\)(.*)/, '$1 BC'),
});

const TEXT: PgType = { oid: 25, arrayOid: 1009, text: plain, binary: UTF8 };
const JSON_TYPE: PgType = { oid: 114, text: plain, binary: UTF8 };

/** By the warehouse's names. The first that fits counts. */
const TYPES: readonly (readonly [RegExp, PgType])[] = [
  [
    /^BOOLEAN$/,
    {
      oid: 16,
      arrayOid: 1000,
      text: (cell) => (cell ? 't' : 'f'),
      binary: { write: (cell) => Buffer.of(Number(cell)), read: (bytes) => bytes[0] !== 0 },
    },
  ],
  [/^(U?TINYINT|SMALLINT)$/, integer(21, 1005, 2)],
  [/^(USMALLINT|INTEGER)$/, integer(23, 1007, 4)],
  [/^(UINTEGER|BIGINT)$/, integer(20, 1016, 8)],
  [/^FLOAT$/, float(700, 1021, 'Float')],
  [/^DOUBLE$/, float(701, 1022, 'Double')],
  [/^(UBIGINT|U?HUGEINT|BIGNUM|DECIMAL\([\d, ]+\))$/, { oid: 1700, arrayOid: 1231, text: plain }],
  [/^DATE$/, time(1082, 1182)],
  [/^TIME(_NS)?$/, time(1083, 1183)],
  [/^TIME WITH TIME ZONE$/, time(1266, 1270)],
  [/^TIMESTAMP(_[MN]?S)?$/, time(1114, 1115)],
  [/^TIMESTAMP( WITH TIME ZONE|TZ_NS)$/, time(1184, 1185)],
  [/^INTERVAL$/, { oid: 1186, arrayOid: 1187, text: (cell) => String(cell).replace('month', 'mon') }],
  [
    /^UUID$/,
    {
      oid: 2950,
      arrayOid: 2951,
      text: plain,
      binary: {
        write: (cell) => Buffer.from(String(cell).replaceAll('-', ''), 'hex'),
        read: (bytes) => bytes.toString('hex'),
      },
    },
  ],
  [
    /^BLOB$/,
    {
      oid: 17,
      arrayOid: 1001,
      text: (cell) => `\\x${bytesOf(cell).toString('hex')}`,
      parse: (text) =>
        /^\\x[\da-f]*$/i.test(text) && text.length % 2 === 0 ? blobText(Buffer.from(text.slice(2), 'hex')) : text,
      binary: { write: bytesOf, read: blobText },
    },
  ],
  [/^(JSON$|(STRUCT|MAP|UNION|TUPLE)\()|\]$/, JSON_TYPE],
  [/^/, TEXT],
];

/** A list of scalars is an array. Other nested values are JSON, and what PostgreSQL lacks is text. */
export function typeOf(name = 'VARCHAR'): PgType {
  const itemName = /^(.*)\[\d*\]$/s.exec(name)?.[1];
  const item = itemName === undefined ? undefined : typeOf(itemName);
  if (!item?.arrayOid) return TYPES.find(([pattern]) => pattern.test(name))?.[1] ?? TEXT;
  const quoted = (cell: Json): string =>
    cell === null
      ? 'NULL'
      : item.text(cell).replace(/^(?:null|.*[\s,{}"\\].*|)$/is, (text) => `"${text.replace(/["\\]/g, '\\$&')}"`);
  return { oid: item.arrayOid, text: (cell) => `{${(cell as Json[]).map(quoted)}}` };
}

const VARCHAR_OID = 1043;

export function typeWithOid(oid: number): PgType | undefined {
  return oid === VARCHAR_OID ? TEXT : TYPES.find(([, type]) => type.oid === oid)?.[1];
}
