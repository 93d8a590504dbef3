import { AsyncResource } from 'node:async_hooks';
import { PostgresServer } from '../../bench/postgres-server.ts';
import { S3Server } from '../../bench/s3-server.ts';
import { atEnd } from '../support/lifetime.ts';
import { openBroker, openFakeBroker } from './brokers.ts';
import { Turns } from './turns.ts';

const OPENERS = {
  async postgres() {
    const server = await PostgresServer.start({ fsync: 'off' }, { 'pg_hba.conf': 'host all all 127.0.0.1/32 trust\n' });
    atEnd(() => server.stop());
    return Object.assign(server, { restart: () => server.halt().then(() => server.resume()) });
  },
  async s3() {
    const server = await S3Server.start();
    atEnd(() => server.stop());
    return Object.assign(server, { port: Number(new URL(server.endpoint).port) });
  },
  broker: openBroker,
  fakeBroker: openFakeBroker,
};

/**
 * The servers that all episodes share, each started on first use. A restart is a fault for one episode, and a
 * surprise for the others. The harness's own writes take `turns` with restarts, so that it knows what it has fed.
 */
export class Servers {
  #restarts = { begun: 0, ended: 0 };
  #opened = new Map();
  // They last as long as the run, whichever episode asks first.
  #open = AsyncResource.bind(async (name) => Object.assign(await OPENERS[name](), { name, turns: new Turns() }));

  /** `signal` ends the run. */
  constructor(signal = new AbortController().signal) {
    this.signal = signal;
  }

  get(name) {
    if (!this.#opened.has(name)) this.#opened.set(name, this.#open(name));
    return this.#opened.get(name);
  }

  kafka(needsGroups) {
    return this.get(needsGroups || process.env.KAFKA_BROKERS ? 'broker' : 'fakeBroker');
  }

  /** `meanwhile` is called once the server is on its way down. */
  restart(server, meanwhile) {
    return server.turns.take(async () => {
      this.#restarts.begun++;
      await Promise.all([server.restart(), meanwhile()]);
      this.#restarts.ended++;
    });
  }

  get isRestarting() {
    return this.#restarts.begun > this.#restarts.ended;
  }

  /** Gives what says whether every server has been up from now on. */
  watchRestarts() {
    const { ended } = this.#restarts;
    return () => this.#restarts.begun === ended;
  }

  async brokerLabels() {
    return (await Promise.all(this.#opened.values())).flatMap(({ label }) => label ?? []);
  }
}
