import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import type { ClientConfig } from 'pg';
import { codeOf, PenstockError } from '../../src/core/errors.ts';
import { suggest } from '../../src/core/names.ts';
import type { PostgresOptions } from './definition.ts';

/** How to reach a server. */
export interface Address {
  /** The connection's name, for messages. */
  readonly connection: string;
  readonly client: ClientConfig;
  /** With TLS and without, in the order that `sslmode` tries them. */
  readonly transports: readonly (ConnectionOptions | false)[];
  readonly needsChannelBinding: boolean;
  readonly timeoutMs: number;
}

type Parameters = Readonly<Record<string, string | undefined>>;

const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const PARAMETERS = [
  ...['host', 'port', 'dbname', 'user', 'password', 'application_name', 'options', 'connect_timeout'],
  ...['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslpassword', 'sslcrl', 'channel_binding'],
];
const URL_PARTS =
  /^postgres(?:ql)?:\/\/(?:([^:@/]*)(?::([^/]*))?@)?(?:\[([^\]]+)\]|([^:/?,@]*))(?::(\d+))?(?:\/([^?@]*))?(?:\?(.*))?$/;

/** No message shows a part of the URL, since a misplaced password may be anywhere in it. */
function parametersOf(url: string): Parameters {
  const malformed = new PenstockError(
    'URL must be postgres://user:password@host:port/database, with one host. Percent-encode any of / ? @ % in its parts, or give the password as PASSWORD.',
  );
  const decode = (text: string | undefined): string | undefined => {
    try {
      return text ? decodeURIComponent(text) : undefined;
    } catch {
      throw malformed;
    }
  };
  const parts = URL_PARTS.exec(url);
  if (!parts) throw malformed;
  const [user, password, ipv6, host, port, dbname] = parts.slice(1, 7).map(decode);
  const parameters: Record<string, string | undefined> = { user, password, host: ipv6 ?? host, port, dbname };
  for (const pair of parts[7]?.split('&').filter(Boolean) ?? []) {
    const [name, value] = pair === 'ssl=true' ? ['sslmode', 'require'] : pair.split(/=(.*)/);
    if (!PARAMETERS.includes(name))
      throw new PenstockError(`URL has a parameter that is not supported.${suggest(name, PARAMETERS)}`);
    parameters[name] = decode(value);
  }
  if (![parameters.port, parameters.connect_timeout].every((number) => /^\d{1,5}$/.test(number ?? '0')))
    throw malformed;
  return parameters;
}

function choiceOf(name: string, value: string, choices: readonly string[]): string {
  if (!choices.includes(value)) throw new PenstockError(`${name} must be one of ${choices.join(', ')}.`);
  return value;
}

async function tlsOf(parameters: Parameters, mode: string, directory: string): Promise<ConnectionOptions> {
  const read = async (name: string): Promise<Buffer | undefined> => {
    const path = parameters[name];
    if (path === undefined || (name === 'sslrootcert' && path === 'system')) return undefined;
    const content = await readFile(resolve(directory, path)).catch((error: unknown) => {
      throw new PenstockError(`The file that ${name} names cannot be read (${codeOf(error)}).`);
    });
    if (!content.includes('-----BEGIN ')) throw new PenstockError(`The file that ${name} names is not PEM.`);
    return content;
  };
  const [ca, cert, key, crl] = await Promise.all(['sslrootcert', 'sslcert', 'sslkey', 'sslcrl'].map(read));
  if (!cert !== !key) throw new PenstockError('A client certificate needs both sslcert and sslkey.');
  // Anyone can have a certificate from a public authority, for a host of their own.
  if (!ca && mode !== 'verify-full' && (mode === 'verify-ca' || parameters.sslrootcert))
    throw new PenstockError(
      `With sslmode=${mode}, sslrootcert must name a file. For public authorities, use verify-full.`,
    );
  const verifies = ca !== undefined || mode === 'verify-full';
  try {
    return {
      // With no list of its own, a context would spend milliseconds on loading the public authorities.
      secureContext: createSecureContext({
        ca: verifies ? ca : [],
        cert,
        key,
        crl,
        passphrase: parameters.sslpassword,
      }),
      rejectUnauthorized: verifies,
      ...(mode === 'verify-full' ? {} : { checkServerIdentity: () => undefined }),
    };
  } catch (error) {
    throw new PenstockError(`sslcert, sslkey and sslpassword do not fit together (${codeOf(error)}).`);
  }
}

export async function addressOf(options: PostgresOptions, connection: string, directory: string): Promise<Address> {
  const parameters = parametersOf(options.url);
  const { host, port, dbname, user, application_name = 'penstock', sslrootcert } = parameters;
  const usualMode = process.env.PGSSLMODE ?? (sslrootcert === 'system' ? 'verify-full' : 'prefer');
  const mode = choiceOf('sslmode', parameters.sslmode ?? usualMode, SSL_MODES);
  const binding = choiceOf('channel_binding', parameters.channel_binding ?? 'prefer', ['disable', 'prefer', 'require']);
  const isLocalSocket = (host ?? process.env.PGHOST)?.startsWith('/');
  const tls = mode === 'disable' || isLocalSocket ? false : await tlsOf(parameters, mode, directory);
  const timeoutMs = Math.ceil(options.timeout_seconds * 1000);
  return {
    connection,
    timeoutMs,
    transports: tls && mode === 'prefer' ? [tls, false] : tls && mode === 'allow' ? [false, tls] : [tls],
    needsChannelBinding: binding === 'require',
    client: {
      host,
      user,
      application_name,
      port: port === undefined ? undefined : Number(port),
      database: dbname,
      password: options.password ?? parameters.password,
      options: parameters.options,
      enableChannelBinding: binding !== 'disable',
      connectionTimeoutMillis: Number(parameters.connect_timeout) * 1000 || timeoutMs,
      keepAlive: true,
      keepAliveInitialDelayMillis: Math.max(timeoutMs, 1000),
    },
  };
}
