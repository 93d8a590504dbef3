import { unescape as decodePercents } from 'node:querystring';
import { codeOf, Failure } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { isTlsRefusal } from '../core/tls.ts';

export interface RegistryOptions {
  readonly schema_registry_url?: string;
  readonly schema_registry_username?: string;
  readonly schema_registry_password?: string;
}

/** A schema after those that it refers to, with the id that messages name it by. */
export interface RegisteredSchema {
  readonly id: number;
  readonly texts: readonly string[];
}

/** A schema after those that it refers to, or why messages that carry its id cannot be read. */
export type WriterSchema = { readonly texts: readonly string[] } | { readonly problem: string };

interface Answer {
  readonly id?: number;
  readonly schema?: string;
  readonly schemaType?: string;
  readonly references?: readonly { readonly subject: string; readonly version: number }[];
  readonly error_code?: number;
  readonly message?: string;
}

const TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 16 * 1024 * 1024;
const MAX_REFERENCES = 1000;
const SUBJECT_NOT_FOUND = 40401;
const SCHEMA_NOT_FOUND = 40403;
const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';

/** Asks a Confluent schema registry. Only its word that it has no such schema rejects a message; an outage never does. */
export async function lookUpSchema(options: RegistryOptions, id: number, signal: AbortSignal): Promise<WriterSchema> {
  const found = await ask(options, `schemas/ids/${id}`, signal);
  if (found.schema === undefined) return { problem: `the registry has no schema ${id}` };
  if ((found.schemaType ?? 'AVRO') !== 'AVRO') return { problem: `schema ${id} is ${found.schemaType}, and not Avro` };
  return { texts: await withReferences(options, found, signal) };
}

export async function latestSchema(options: RegistryOptions, subject: string): Promise<RegisteredSchema> {
  const found = await ask(options, `${versionsOf(subject)}/latest`, undefined, SUBJECT_NOT_FOUND);
  if (found.id === undefined) throw new Failure('fatal', `The schema registry has no subject ${subject}.`);
  if ((found.schemaType ?? 'AVRO') !== 'AVRO')
    throw new Failure('fatal', `Subject ${subject} is ${found.schemaType}, and not Avro.`);
  return { id: found.id, texts: await withReferences(options, found) };
}

/** A schema that the subject has already keeps its id. */
export async function registerSchema(
  options: RegistryOptions,
  subject: string,
  schema: string,
): Promise<RegisteredSchema> {
  const { status, answer } = await call(options, versionsOf(subject), undefined, JSON.stringify({ schema }));
  if (status === 200 && answer.id !== undefined) return { id: answer.id, texts: [schema] };
  const reason = String(answer.message ?? 'no reason given').slice(0, 500);
  throw new Failure('fatal', `The schema registry refused the schema for subject ${subject} (${status}): ${reason}`);
}

const versionsOf = (subject: string): string => `subjects/${encodeURIComponent(subject)}/versions`;

async function withReferences(options: RegistryOptions, found: Answer, signal?: AbortSignal): Promise<string[]> {
  const texts: string[] = [];
  const seen = new Set<string>();
  const add = async ({ schema = '', references }: Answer): Promise<void> => {
    for (const { subject, version } of references ?? []) {
      const path = `${versionsOf(subject)}/${Number(version)}`;
      if (seen.has(path) || seen.size >= MAX_REFERENCES) continue;
      seen.add(path);
      await add(await ask(options, `${path}?deleted=true`, signal));
    }
    texts.push(schema);
  };
  await add(found);
  return texts;
}

/** Gives an empty answer for the error code `absent`. */
async function ask(
  options: RegistryOptions,
  path: string,
  signal?: AbortSignal,
  absent = SCHEMA_NOT_FOUND,
): Promise<Answer> {
  const { status, answer, label } = await call(options, path, signal);
  if (status === 200 && typeof answer.schema === 'string') return answer;
  if (answer.error_code === absent) return {};
  throw new Failure('fatal', `The ${label} gave no schema for /${path} (${status}). Check SCHEMA_REGISTRY_URL.`);
}

async function call(
  options: RegistryOptions,
  path: string,
  signal?: AbortSignal,
  posted?: string,
): Promise<{ status: number; answer: Answer; label: string }> {
  const url = new URL(options.schema_registry_url as string);
  const username = options.schema_registry_username ?? decodePercents(url.username);
  const password = options.schema_registry_password ?? decodePercents(url.password);
  const headers = {
    accept: `${MEDIA_TYPE}, application/json`,
    ...(posted && { 'content-type': MEDIA_TYPE }),
    ...(username && { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` }),
  };
  const label = `schema registry at ${url.origin}`;
  const { status, body } = await send(
    `${url.origin}${url.pathname.replace(/\/*$/, '/')}${path}`,
    headers,
    signal,
    posted,
  ).catch((error: unknown) => {
    const code = codeOf(error) ?? 'no answer';
    throw new Failure(isTlsRefusal(code) ? 'fatal' : 'retry', `the ${label} cannot be reached (${code})`);
  });
  if (status >= 500 || status === 408 || status === 429) throw new Failure('retry', `the ${label} answered ${status}`);
  if (status === 401 || status === 403)
    throw new Failure(
      'fatal',
      `The ${label} refused the credentials (${status}). Check SCHEMA_REGISTRY_USERNAME and SCHEMA_REGISTRY_PASSWORD.`,
    );
  return { status, answer: (parseObject(body) ?? {}) as Answer, label };
}

async function send(
  url: string,
  headers: Record<string, string>,
  signal?: AbortSignal,
  posted?: string,
): Promise<{ status: number; body: string }> {
  const client = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  return new Promise((resolve, reject) => {
    const method = posted ? 'POST' : 'GET';
    const request = client.request(url, { method, headers, signal, timeout: TIMEOUT_MS, agent: false }, (response) => {
      let body = '';
      response.setEncoding('utf8').on('error', reject);
      response.on('data', (text: string) => {
        body += text;
        if (body.length > MAX_ANSWER_BYTES) request.destroy(new Error('the answer is too long'));
      });
      response.on('end', () => resolve({ status: response.statusCode ?? 0, body }));
    });
    request
      .on('error', reject)
      .on('timeout', () => request.destroy(new Error('no answer')))
      .end(posted);
  });
}
