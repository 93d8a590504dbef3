import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { batchOf, markerOf, messageOf } from './kafka-batches.ts';
import { serve } from './kafka-protocol.ts';
import { committedIn } from './kafka-transactions.ts';
import { atEnd } from './lifetime.ts';

/** A partition. Each entry is a batch: `{ offset, next, build, times }`. */
class Log {
  entries = [];
  aborted = [];
  /** The first offset of each producer's open transaction. */
  open = new Map();
  start = 0;
  end = 0;
  leader = 0;

  get stable() {
    return Math.min(this.end, ...this.open.values());
  }
}

/** A cluster on loopback whose logs a test writes directly, for what librdkafka's mock cannot do. */
export class FakeKafka extends EventEmitter {
  topics = new Map();
  groups = new Map();
  /** By transactional id. */
  producers = new Map();
  nodes = [];
  /** The name of each request that it has had. */
  requests = [];
  fetchedBytes = 0;
  /** Error codes to answer with, by request name. That of Produce is a function of the topic and the batch. */
  errors = {};
  /** Given a request's name, says whether to carry it out and then close the connection. */
  hangsUpAfter;
  #sockets = new Set();
  #lastProducer = 0;

  /**
   * `manner` may have `tls` (a server's options), `sasl` (`{ username, password, lifetimeMs }`), `fetchVersion`,
   * and `fetchBytes`, which limits each answer to a fetch.
   */
  static async open({ brokers = 1, ...manner } = {}) {
    const kafka = Object.assign(new FakeKafka(), { manner }).setMaxListeners(0);
    for (let node = 0; node < brokers; node++) await kafka.start(node);
    atEnd(() => kafka.nodes.forEach((_, node) => void kafka.stop(node)));
    return kafka;
  }

  get servers() {
    return this.nodes.map(({ port }) => `127.0.0.1:${port}`).join();
  }

  get connections() {
    return this.#sockets.size;
  }

  /** A broker that was stopped comes back on the same port. */
  async start(node) {
    const accept = (socket) => {
      this.#sockets.add(Object.assign(socket, { node }));
      socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket));
      serve(this, node, socket.setNoDelay());
    };
    const server = this.manner.tls ? tls.createServer(this.manner.tls, accept) : net.createServer(accept);
    await once(server.listen(this.nodes[node]?.port ?? 0, '127.0.0.1'), 'listening');
    this.nodes[node] = { server, port: server.address().port };
  }

  stop(node) {
    this.nodes[node].server.close();
    for (const socket of this.#sockets) if (socket.node === node) socket.destroy();
  }

  log(topic, partition = 0) {
    return this.topics.get(topic)?.logs[partition];
  }

  createTopic(partitions = 1, name = `topic-${this.topics.size}`, config = {}) {
    this.topics.set(name, { id: randomBytes(16).toString('hex'), logs: [], config });
    this.growTopic(name, partitions);
    return name;
  }

  growTopic(topic, partitions) {
    const { logs } = this.topics.get(topic);
    while (logs.length < partitions) logs.push(Object.assign(new Log(), { leader: logs.length % this.nodes.length }));
  }

  deleteTopic(topic) {
    this.topics.delete(topic);
    this.emit('change');
  }

  /** Adds a batch whose bytes `build` makes from its offset each time that it is fetched, so a backlog takes no memory. */
  append(topic, partition, span, build, times = []) {
    const log = this.log(topic, partition);
    log.entries.push({ offset: log.end, next: log.end + span, build, times });
    log.end += span;
    this.emit('change');
  }

  produce(topic, messages, { partition = 0, ...manner } = {}) {
    const times = messages.map((message) => messageOf(message).timestamp ?? 0);
    this.append(topic, partition, manner.span ?? messages.length, (offset) => batchOf(offset, messages, manner), times);
  }

  /** Writes messages to partition 0 in a transaction, and gives what ends it. */
  transaction(topic, messages, producer = ++this.#lastProducer) {
    const log = this.log(topic);
    const firstOffset = log.end;
    log.open.set(producer, firstOffset);
    this.produce(topic, messages, { producer });
    const end = (isCommit) => {
      if (!isCommit) log.aborted.push({ producer, firstOffset, lastOffset: log.end });
      log.open.delete(producer);
      this.append(topic, 0, 1, (offset) => markerOf(offset, producer, isCommit));
    };
    return { commit: () => end(true), abort: () => end(false) };
  }

  async read(topic) {
    return (await Promise.all(this.topics.get(topic).logs.map(committedIn))).flat();
  }

  deleteBefore(topic, offset) {
    this.log(topic).start = offset;
  }

  groupOffset(group, topic) {
    return this.groups.get(`${group} ${topic}/0`);
  }
}
