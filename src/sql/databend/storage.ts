import { type Location, PenstockError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Component } from '../statement.ts';
import type { FileFormat } from './file-format.ts';
import { type Checked, checked } from './settings.ts';
import type { Located, Settings } from './statement.ts';

const S3 = {
  endpoint_url: 'text',
  region: 'text',
  access_key_id: 'text',
  secret_access_key: 'text',
  security_token: 'text',
  enable_virtual_host_style: [true, false],
  role_arn: [],
  external_id: [],
  master_key: [],
} as const;

/** A backslash and what it escapes, or a class. */
const REGEX_PIECE = /\\.|\[\^?(?:\\.|\[:|[^\]])*\]/gs;
/** What Rust's regular expressions have, and JavaScript's would take for something else. */
const RUST_ONLY = /\\[pPAz]|\[:|&&/;

export function s3SettingsOf(connection: Settings): Checked<typeof S3> {
  return checked('An S3 connection', connection, S3);
}

export function componentOf(
  name: string,
  options: Readonly<Record<string, Json | undefined>>,
  at: Location,
): Component {
  const stated = Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : [{ name, value, at }]));
  return { name, at, options: stated };
}

/** The source that a root URL and its connection stand for, and its options. */
export function storageOf(url: string, connection: Settings): [name: string, Record<string, Json | undefined>] {
  const [, scheme, rest] = /^(s3|fs):\/\/(.+)$/is.exec(url) ?? [];
  if (!scheme)
    throw new PenstockError("A URL here is 's3://bucket/path/', or 'fs:///path/' for a folder of this machine.");
  if (scheme.toLowerCase() === 'fs') {
    if (Object.keys(connection).length > 0) throw new PenstockError('An fs:// URL takes no CONNECTION.');
    return ['filesystem', { prefix: rest }];
  }
  const [bucket] = rest.split('/');
  if (/[@:?]/.test(bucket)) throw new PenstockError('An s3:// URL starts with its bucket. Keys go in CONNECTION.');
  const given = s3SettingsOf(connection);
  const options = {
    bucket,
    prefix: rest.slice(bucket.length + 1) || undefined,
    endpoint: given.endpoint_url,
    region: given.region,
    access_key_id: given.access_key_id,
    secret_access_key: given.secret_access_key,
    session_token: given.security_token,
    enable_path_style_access:
      given.enable_virtual_host_style === undefined ? undefined : !given.enable_virtual_host_style,
  };
  return ['s3', options];
}

export function sourceOf({ url, connection, path, pattern, files, at }: Located, format: FileFormat): Component {
  const [name, options] = storageOf(url, connection);
  const folder = path === '' || path.endsWith('/') ? path : `${path}/`;
  const keys = files?.map((file) => folder + file);
  if ([path, ...(keys ?? [])].some((each) => /(^|\/)\.\.(\/|$)/.test(each)))
    throw new PenstockError('A path in a stage cannot go up with "..".');
  const choice = keys ? { object_key: keys } : { name_prefix: path || undefined, filter_regex: regexOf(pattern) };
  const compression = format.compression?.replace('bz2', 'bzip2');
  return componentOf(name, { ...options, ...choice, compression_method: compression }, at);
}

function regexOf(pattern: string | undefined): string | undefined {
  if (pattern?.match(REGEX_PIECE)?.some((piece) => RUST_ONLY.test(piece.replaceAll('\\\\', ''))))
    throw new PenstockError(
      "PATTERN is one of JavaScript's regular expressions: it has no \\p, \\A, \\z, [:name:] or &&.",
    );
  return pattern || undefined;
}
