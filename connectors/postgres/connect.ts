import { Client } from 'pg';
import { codeOf, Failure, messageOf } from '../../src/core/errors.ts';
import { isTlsRefusal } from '../../src/core/tls.ts';
import type { Address } from './address.ts';
import { toFailure } from './failures.ts';

const NO_TLS = /does not support SSL/;
/** What pg_hba.conf answers to a transport that it does not take. */
const NOT_AUTHORIZED = '28000';

/** Ends a connection at once, whatever it is doing. The server rolls back what is open. */
export function cut(client: Client, why?: Error): void {
  if (!why) client.end().catch(() => {});
  client.connection.stream.destroy(why);
}

/** `pg` binds the channel where it can, but would also give the password to a server that does not. */
function requireChannelBinding(client: Client, connection: string): void {
  let isProven = false;
  const refuse = (): void =>
    cut(client, new Failure('fatal', `Connection ${connection}: the server does not offer channel binding.`));
  client.connection
    .on('authenticationCleartextPassword', refuse)
    .on('authenticationMD5Password', refuse)
    .on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      if (!client.ssl || !mechanisms.includes('SCRAM-SHA-256-PLUS')) refuse();
    })
    .on('authenticationSASLFinal', () => {
      isProven = true;
    })
    .on('authenticationOk', () => isProven || refuse());
}

/** Logs in, with TLS or without as `sslmode` says. */
export async function connect(address: Address): Promise<Client> {
  let reason: unknown;
  for (const ssl of address.transports) {
    const client = new Client({ ...address.client, ssl });
    // A lost connection also fails the next query, which is where it is reported.
    client.on('error', () => {});
    if (address.needsChannelBinding) requireChannelBinding(client, address.connection);
    try {
      await client.connect();
      return client;
    } catch (error) {
      cut(client);
      const code = codeOf(error) ?? '';
      const isOfTransport = code === NOT_AUTHORIZED || isTlsRefusal(code) || NO_TLS.test(messageOf(error));
      if (!isOfTransport || reason === undefined || NO_TLS.test(messageOf(reason))) reason = error;
      if (!isOfTransport) break;
    }
  }
  throw toFailure(reason, address.connection);
}
