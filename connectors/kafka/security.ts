import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { codeOf, PenstockError } from '../../src/core/errors.ts';
import type { ClientOptions } from './options.ts';

export interface Security {
  readonly ssl?: ConnectionOptions;
  readonly sasl?: { readonly mechanism: string; readonly username: string; readonly password: string };
}

export async function securityOf(options: ClientOptions, directory: string): Promise<Security> {
  const given = (prefix: string): string | undefined => Object.keys(options).find((name) => name.startsWith(prefix));
  // A password crosses the network in the clear only where the user says so.
  const protocol = options.security_protocol ?? (given('sasl_') ? 'sasl_ssl' : given('ssl_') ? 'ssl' : 'plaintext');
  const usesSasl = protocol.startsWith('sasl');
  const usesSsl = protocol.endsWith('ssl');
  const unused = (!usesSasl && given('sasl_')) || (!usesSsl && given('ssl_'));
  if (unused) throw new PenstockError(`${unused.toUpperCase()} has no use with SECURITY_PROTOCOL '${protocol}'.`);
  return { sasl: usesSasl ? saslOf(options) : undefined, ssl: usesSsl ? await sslOf(options, directory) : undefined };
}

function saslOf({ sasl_mechanism = 'plain', sasl_username, sasl_password }: ClientOptions): Security['sasl'] {
  if (!sasl_username || !sasl_password) throw new PenstockError('SASL needs SASL_USERNAME and SASL_PASSWORD.');
  return { mechanism: sasl_mechanism, username: sasl_username, password: sasl_password };
}

async function sslOf(options: ClientOptions, directory: string): Promise<ConnectionOptions> {
  const read = async (name: `ssl_${'ca' | 'certificate' | 'key'}_location`): Promise<Buffer | undefined> => {
    const path = options[name];
    if (path === undefined) return undefined;
    // The path is not shown: a key is easily pasted in its place.
    const content = await readFile(resolve(directory, path)).catch((error: unknown) => {
      throw new PenstockError(`The file that ${name.toUpperCase()} names cannot be read (${codeOf(error)}).`);
    });
    if (!content.includes('-----BEGIN '))
      throw new PenstockError(`The file that ${name.toUpperCase()} names is not PEM.`);
    return content;
  };
  const [ca, cert, key] = [
    await read('ssl_ca_location'),
    await read('ssl_certificate_location'),
    await read('ssl_key_location'),
  ];
  if (!cert !== !key) throw new PenstockError('Mutual TLS needs both SSL_CERTIFICATE_LOCATION and SSL_KEY_LOCATION.');
  const { createSecureContext } = await import('node:tls');
  try {
    const secureContext = createSecureContext({ ca, cert, key, passphrase: options.ssl_key_password });
    const checksHost = options.ssl_endpoint_identification_algorithm !== 'none';
    return checksHost ? { secureContext } : { secureContext, checkServerIdentity: () => undefined };
  } catch (error) {
    throw new PenstockError(
      `The client's certificate, key and SSL_KEY_PASSWORD do not fit together (${codeOf(error)}).`,
    );
  }
}
