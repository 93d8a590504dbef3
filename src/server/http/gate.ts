import type { FastifyReply, FastifyRequest } from 'fastify';
import { Denied } from '../../engine/read-only/denied.ts';
import { isLoopback } from '../../settings/settings.ts';
import type { Service } from '../service.ts';
import type { Access } from '../tokens.ts';
import { HttpError } from './http-error.ts';

declare module 'fastify' {
  interface FastifyRequest {
    access: Access;
  }
  interface FastifyContextConfig {
    /** The least that a caller must have. Unless set, the full token. */
    needs?: 'nothing' | 'read-only';
  }
}

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** Refuses a request before its body is read. */
export function gateOf({
  settings,
  tokens,
  tls,
}: Service): (request: FastifyRequest, reply: FastifyReply) => Promise<void> {
  const named = settings.allowed_hosts.map((name) => name.toLowerCase());
  const known = [...named, settings.host.toLowerCase()];
  return async (request, reply) => {
    reply.headers(HEADERS);
    const { host = '', origin, authorization = '' } = request.headers;
    // A page can have its own name resolve to this machine, but cannot change the name that it sends.
    const [, name = ''] = /^(\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?$/.exec(host.toLowerCase()) ?? [];
    if (!isLoopback(name) && !known.includes(name.replace(/^\[|\]$/g, '')))
      throw new HttpError(403, 'This Host is not one of the daemon’s names. See the setting allowed_hosts.');
    // A proxy may have taken TLS off.
    const schemes = tls ? ['https'] : named.includes(name) ? ['http', 'https'] : ['http'];
    if (origin !== undefined && !schemes.some((scheme) => origin.toLowerCase() === `${scheme}://${host.toLowerCase()}`))
      throw new HttpError(403, 'Requests from another Origin are refused.');

    const { needs } = request.routeOptions.config;
    if (needs === 'nothing') return;
    const access = tokens.accessOf(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '');
    if (!access) {
      reply.header('www-authenticate', 'Bearer');
      throw new HttpError(401, 'The token is missing or wrong. It is in control/token, in the data directory.');
    }
    if (access !== 'full' && needs !== 'read-only' && !request.is404) throw new Denied('use this route');
    request.access = access;
  };
}
