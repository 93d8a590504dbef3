import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { PenstockError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';

/** A source or a format, with its options under their names in lower case. */
export interface Choice {
  readonly name: string;
  readonly options: JsonObject;
}

export interface Origin {
  readonly source: Choice;
  /** What to call the table, unless a name is given. */
  readonly subject: string;
  /** The last part of a key in a bucket, which may be an object or a folder. */
  readonly undecided?: string;
}

const WILDCARD = /[*?[{]/;

export function withOptions({ name, options }: Choice, more: JsonObject): Choice {
  return { name, options: { ...options, ...more } };
}

/** Cuts a path before the part that has the character at `index`. */
function cut(path: string, index: number): [folder: string, rest: string] {
  const end = path.lastIndexOf('/', index) + 1;
  return [path.slice(0, end), path.slice(end)];
}

const lastPartOf = (path: string): string => path.split('/').findLast(Boolean) ?? '';

/** Paths are made absolute, since the script may be saved anywhere. */
async function onDisk(written: string): Promise<Origin> {
  const path = resolve(written);
  const origin = (options: JsonObject, named: string): Origin => ({
    source: { name: 'filesystem', options },
    subject: lastPartOf(named),
  });
  if (/\$\{\w+\}/.test(path))
    throw new PenstockError(
      `A script would take part of ${path} for an environment variable. Rename it, or link to it.`,
    );
  const found = await stat(path).catch(() => undefined);
  if (found?.isDirectory()) return origin({ prefix: path }, path);
  if (found) {
    const [prefix, key] = cut(path, path.length);
    return origin({ prefix, object_key: [key] }, key);
  }
  if (!WILDCARD.test(written)) throw new PenstockError(`There is no file or folder ${path} that can be read.`);
  const [folder, filter] = cut(written, written.search(WILDCARD));
  return origin({ prefix: resolve(folder), filter }, resolve(folder));
}

function inBucket(bucket: string, key: string): Origin {
  const isGlob = WILDCARD.test(key);
  const [prefix, rest] = cut(key, isGlob ? key.search(WILDCARD) : key.length);
  return {
    source: { name: 's3', options: { bucket, ...(prefix && { prefix }), ...(isGlob && { filter: rest }) } },
    subject: lastPartOf(isGlob ? prefix : key) || bucket,
    undecided: isGlob ? undefined : rest || undefined,
  };
}

/** No message shows a URL, which may hold a password. */
export async function originOf(location: string): Promise<Origin> {
  const [, scheme, host, path] = /^([a-z][\w+.-]*):\/\/([^/]*)\/?(.*)$/is.exec(location) ?? [];
  if (!scheme) return onDisk(location);
  if (host.includes('@') || (host.includes(':') && path.includes('@')))
    throw new PenstockError(
      'Give credentials as options, such as SASL_USERNAME=… or ACCESS_KEY_ID=…, and not in the URL.',
    );
  if (scheme.toLowerCase() === 's3' && host) return inBucket(host, path);
  if (scheme.toLowerCase() === 'kafka' && host && /^[\w.-]+$/.test(path))
    return {
      source: { name: 'kafka', options: { bootstrap_servers: host, topic: path } },
      subject: path.replaceAll('.', '_'),
    };
  throw new PenstockError('init reads a path, s3://BUCKET/KEY or kafka://HOST:PORT/TOPIC.');
}
