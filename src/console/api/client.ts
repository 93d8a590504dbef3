import { signal } from '@preact/signals';
import { stored } from '../stored.ts';
import type { Failure, Pipeline } from './types.ts';

export const token = stored(sessionStorage, 'token');
export const isTokenRefused = signal(false);

const NO_ANSWER = 0;
const READ_TIMEOUT_MS = 10_000;

export class ApiError extends Error {
  readonly status: number;
  readonly failure: Failure;

  constructor(status: number, failure: Failure) {
    super(failure.message);
    this.status = status;
    this.failure = failure;
  }

  get isUnanswered(): boolean {
    return this.status === NO_ANSWER;
  }
}

export function pathOf({ database, name }: Pick<Pipeline, 'database' | 'name'>): string {
  return `pipelines/${encodeURIComponent(database)}/${encodeURIComponent(name)}`;
}

/** `path` is under /v1. Throws an ApiError, unless `signal` ended it. */
export async function call<Answer>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
  const sent = token.peek();
  // What a header cannot hold is no token, and is refused like any other.
  const authorization = `Bearer ${sent.replace(/[^!-~]/g, '?')}`;
  const headers = { authorization, ...(body && { 'content-type': 'application/json' }) };
  const limits = [signal ?? [], method === 'GET' ? AbortSignal.timeout(READ_TIMEOUT_MS) : []].flat();
  let response: Response;
  let answer: Answer & { error?: Failure };
  try {
    response = await fetch(`v1/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.any(limits),
    });
    // A proxy's page about the missing daemon is not JSON.
    answer = response.status === 204 ? {} : await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(NO_ANSWER, { message: 'The daemon did not answer.' });
  }
  if (response.ok) return answer;
  if (response.status === 401 && token.peek() === sent) {
    isTokenRefused.value = true;
    token.value = '';
  }
  throw new ApiError(response.status, answer.error ?? { message: response.statusText });
}

export function get<Answer>(path: string, signal: AbortSignal): Promise<Answer> {
  return call('GET', path, undefined, signal);
}
