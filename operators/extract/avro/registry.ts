import { unescape as decodePercents } from 'node:querystring';
import { codeOf, Failure } from '../../../src/core/errors.ts';
import { isTlsRefusal } from '../../../src/core/tls.ts';
import type { AvroOptions } from './options.ts';

/** A schema after those that it refers to, or why messages that carry its id cannot be read. */
export type WriterSchema = { readonly texts: readonly string[] } | { readonly problem: string };

interface Answer {
  readonly schema?: string;
  readonly schemaType?: string;
  readonly references?: readonly { readonly subject: string; readonly version: number }[];
  readonly error_code?: number;
}

const TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 16 * 1024 * 1024;
const MAX_REFERENCES = 1000;
const SCHEMA_NOT_FOUND = 40403;

/** Asks a Confluent schema registry. Only its word that it has no such schema rejects a message; an outage never does. */
export async function lookUpSchema(options: AvroOptions, id: number, signal: AbortSignal): Promise<WriterSchema> {
  const found = await ask(options, `schemas/ids/${id}`, signal);
  if (found.schema === undefined) return { problem: `the registry has no schema ${id}` };
  if ((found.schemaType ?? 'AVRO') !== 'AVRO') return { problem: `schema ${id} is ${found.schemaType}, and not Avro` };
  const texts: string[] = [];
  const seen = new Set<string>();
  const add = async ({ schema = '', references }: Answer): Promise<void> => {
    for (const { subject, version } of references ?? []) {
      const path = `subjects/${encodeURIComponent(subject)}/versions/${Number(version)}`;
      if (seen.has(path) || seen.size >= MAX_REFERENCES) continue;
      seen.add(path);
      await add(await ask(options, `${path}?deleted=true`, signal));
    }
    texts.push(schema);
  };
  await add(found);
  return { texts };
}

async function ask(options: AvroOptions, path: string, signal: AbortSignal): Promise<Answer> {
  const url = new URL(options.schema_registry_url as string);
  const username = options.schema_registry_username ?? decodePercents(url.username);
  const password = options.schema_registry_password ?? decodePercents(url.password);
  const headers = {
    accept: 'application/vnd.schemaregistry.v1+json, application/json',
    ...(username && { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` }),
  };
  const label = `schema registry at ${url.origin}`;
  const { status, body } = await get(`${url.origin}${url.pathname.replace(/\/*$/, '/')}${path}`, headers, signal).catch(
    (error: unknown) => {
      const code = codeOf(error) ?? 'no answer';
      throw new Failure(isTlsRefusal(code) ? 'fatal' : 'retry', `the ${label} cannot be reached (${code})`);
    },
  );
  if (status >= 500 || status === 408 || status === 429) throw new Failure('retry', `the ${label} answered ${status}`);
  if (status === 401 || status === 403)
    throw new Failure(
      'fatal',
      `The ${label} refused the credentials (${status}). Check SCHEMA_REGISTRY_USERNAME and SCHEMA_REGISTRY_PASSWORD.`,
    );
  const answer = parse(body);
  if (status === 200 && typeof answer.schema === 'string') return answer;
  if (answer.error_code === SCHEMA_NOT_FOUND) return {};
  throw new Failure('fatal', `The ${label} gave no schema for /${path} (${status}). Check SCHEMA_REGISTRY_URL.`);
}

async function get(
  url: string,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<{ status: number; body: string }> {
  const client = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  return new Promise((resolve, reject) => {
    const request = client.get(url, { headers, signal, timeout: TIMEOUT_MS, agent: false }, (response) => {
      let body = '';
      response.setEncoding('utf8').on('error', reject);
      response.on('data', (text: string) => {
        body += text;
        if (body.length > MAX_ANSWER_BYTES) request.destroy(new Error('the answer is too long'));
      });
      response.on('end', () => resolve({ status: response.statusCode ?? 0, body }));
    });
    request.on('error', reject).on('timeout', () => request.destroy(new Error('no answer')));
  });
}

function parse(body: string): Answer {
  try {
    return (JSON.parse(body) as Answer | null) ?? {};
  } catch {
    return {};
  }
}
