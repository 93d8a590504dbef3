import type { Socket } from 'node:net';
import type { Client } from 'pg';
import type { Address } from './address.ts';
import { connect, cut } from './connect.ts';
import { sqlStateOf } from './failures.ts';

const TOO_MANY_CONNECTIONS = '53300';

/**
 * Cuts a connection that has stalled. Silence does not show that, since a server may need minutes for a
 * batch's triggers. So a second connection asks whether it is at work.
 */
export class Watchdog {
  /** The server's process for the open transaction. */
  backend: number | undefined;
  private readonly client: Client;
  private readonly socket: Socket;
  private readonly address: Address;
  private waits = 0;

  constructor(client: Client, address: Address) {
    this.client = client;
    this.socket = client.connection.stream as Socket;
    this.address = address;
    this.socket.on('timeout', () => this.inquire());
  }

  async during<Result>(wait: Promise<Result>): Promise<Result> {
    this.socket.setTimeout(this.address.timeoutMs);
    try {
      return await wait;
    } finally {
      this.waits++;
      this.socket.setTimeout(0);
    }
  }

  private async inquire(): Promise<void> {
    const { waits, address } = this;
    const isAtWork = await this.isAtWork();
    if (this.waits !== waits) return;
    if (isAtWork) this.socket.setTimeout(address.timeoutMs);
    else cut(this.client, new Error(`the server has not answered for ${address.timeoutMs / 1000} s`));
  }

  private async isAtWork(): Promise<boolean> {
    const { address, backend } = this;
    if (backend === undefined) return false;
    let other: Client | undefined;
    try {
      other = await connect({ ...address, client: { ...address.client, query_timeout: address.timeoutMs } });
      const { rowCount } = await other.query(
        `SELECT FROM pg_stat_activity WHERE pid = ${backend} AND state NOT LIKE 'idle%' AND wait_event_type IS DISTINCT FROM 'Client'`,
      );
      return rowCount === 1;
    } catch (error) {
      return sqlStateOf(error) === TOO_MANY_CONNECTIONS;
    } finally {
      if (other) cut(other);
    }
  }
}
