// The fake cluster's side of a connection, in the versions that a current broker would be asked in.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WireReader, WireWriter } from '../../connectors/kafka/protocol/wire.ts';
import { login } from './kafka-sasl.ts';
import { PRODUCER_APIS, PRODUCER_HANDLERS } from './kafka-transactions.ts';

const [OUT_OF_RANGE, UNKNOWN_TOPIC, NOT_LEADER, LOGIN_FAILED, UNKNOWN_TOPIC_ID] = [1, 3, 6, 58, 100];
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'];
/** By key: the name, the greatest version and the first flexible one. */
const APIS = {
  ...PRODUCER_APIS,
  1: ['Fetch', 13, 12],
  2: ['ListOffsets', 2],
  3: ['Metadata', 10, 9],
  8: ['OffsetCommit', 2],
  10: ['FindCoordinator', 1],
  17: ['SaslHandshake', 1],
  18: ['ApiVersions', 0],
  36: ['SaslAuthenticate', 1],
};

export function serve(kafka, node, socket) {
  const session = { kafka, node, isIn: !kafka.manner.sasl };
  let held = Buffer.alloc(0);
  let turn = Promise.resolve();
  socket.on('data', (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4 && held.length >= 4 + held.readUInt32BE()) {
      const request = held.subarray(4, 4 + held.readUInt32BE());
      held = held.subarray(4 + request.length);
      turn = turn.then(() => answer(session, request, socket));
    }
    // As a broker does with a TLS greeting, which reads as a huge length.
    if (held[0] > 0) socket.destroy();
  });
}

async function answer(session, request, socket) {
  const [name, , firstFlexible] = APIS[request.readInt16BE()];
  const version = request.readInt16BE(2);
  if (!session.isIn && !/^(Sasl|Api)/.test(name)) return socket.end();
  const input = new WireReader(request.subarray(10 + request.readInt16BE(8)), version >= firstFlexible);
  const out = new WireWriter(version >= firstFlexible);
  input.tags();
  session.kafka.requests.push(name);
  await HANDLERS[name](session, input, out.int32(request.readInt32BE(4)).tags(), version);
  if (session.kafka.hangsUpAfter?.(name)) return socket.destroy();
  const reply = out.tags().finish();
  socket.write(new WireWriter(false).blob([reply]).finish());
}

const readTopics = (input, readName, read) =>
  input.array(() => [readName(), input.array(() => [input.int32(), read()])]);

function errorIn({ node }, log) {
  return log ? (log.leader === node ? 0 : NOT_LEADER) : UNKNOWN_TOPIC;
}

const HANDLERS = {
  ...PRODUCER_HANDLERS,

  ApiVersions({ kafka }, _, out) {
    out.int16(0).array(Object.entries(APIS), ([key, [name, most]]) =>
      out
        .int16(key)
        .int16(0)
        .int16(name === 'Fetch' ? (kafka.manner.fetchVersion ?? most) : most),
    );
  },

  SaslHandshake(session, input, out) {
    session.login = login(input.string(), session.kafka.manner.sasl);
    session.login.next();
    out.int16(0).array(MECHANISMS, (name) => out.string(name));
  },

  SaslAuthenticate(session, input, out) {
    const { done, value } = session.login.next(input.bytes().toString());
    const isRefused = done && !value.isIn;
    session.isIn = done && value.isIn;
    out.int16(isRefused ? LOGIN_FAILED : 0).string(isRefused ? 'Invalid username or password' : '');
    out.blob([Buffer.from(done ? value.reply : value)]).int64(session.kafka.manner.sasl.lifetimeMs ?? 0);
  },

  Metadata({ kafka }, input, out) {
    const named = input.array(() => input.uuid() && input.string());
    if (input.int8()) for (const name of named) if (!kafka.topics.has(name)) kafka.createTopic(1, name);
    out
      .int32(0)
      .array([...kafka.nodes.entries()], ([node, { port }]) =>
        out.int32(node).string('127.0.0.1').int32(port).string(''),
      );
    out
      .string('fake')
      .int32(0)
      .array(named.length > 0 ? named : [...kafka.topics.keys()], (name) => {
        const { id = '0'.repeat(32), logs = [] } = kafka.topics.get(name) ?? {};
        out
          .int16(kafka.errors.Metadata ?? (logs.length > 0 ? 0 : UNKNOWN_TOPIC))
          .string(name)
          .uuid(id)
          .int8(name.startsWith('__'));
        out.array([...logs.entries()], ([partition, { leader }]) =>
          out.int16(0).int32(partition).int32(leader).int32(0).array([]).array([]).array([]),
        );
        out.int32(0);
      });
    out.int32(0);
  },

  ListOffsets(session, input, out) {
    input.int32();
    const readsCommitted = input.int8();
    out.int32(0).array(
      readTopics(
        input,
        () => input.string(),
        () => input.int64(),
      ),
      ([topic, partitions]) =>
        out.string(topic).array(partitions, ([partition, time]) => {
          const log = session.kafka.log(topic, partition);
          const entry = log?.entries.find(({ times }) => times.some((each) => each >= time));
          const byTime = entry ? entry.offset + entry.times.findIndex((each) => each >= time) : -1;
          const offset = time === -2 ? log?.start : time === -1 ? log?.[readsCommitted ? 'stable' : 'end'] : byTime;
          out
            .int32(partition)
            .int16(errorIn(session, log))
            .int64(-1)
            .int64(offset ?? -1);
        }),
    );
  },

  async Fetch(session, input, out, version) {
    const { kafka } = session;
    const [, waitMs, , maxBytes, readsCommitted] = [
      input.int32(),
      input.int32(),
      input.int32(),
      input.int32(),
      input.int8(),
    ];
    input.skip(8);
    const isById = version >= 13;
    const topics = readTopics(
      input,
      () => (isById ? input.uuid() : input.string()),
      () => {
        const [, offset] = [input.int32(), input.int64(), input.skip(isById ? 16 : 12)];
        return offset;
      },
    );
    const logsOf = (key) =>
      (isById ? [...kafka.topics.values()].find(({ id }) => id === key) : kafka.topics.get(key))?.logs;
    const endOf = (log) => log?.[readsCommitted ? 'stable' : 'end'] ?? -1;
    if (
      topics.every(([key, partitions]) =>
        partitions.every(([partition, offset]) => offset === endOf(logsOf(key)?.[partition])),
      )
    ) {
      const waiting = new AbortController();
      await Promise.race([sleep(waitMs, undefined, waiting), once(kafka, 'change', waiting)]);
      waiting.abort();
    }
    let room = Math.min(maxBytes, kafka.manner.fetchBytes ?? maxBytes);
    let isFirst = true;
    out
      .int32(0)
      .int16(0)
      .int32(0)
      .array(topics, ([key, partitions]) =>
        (isById ? out.uuid(key) : out.string(key)).array(partitions, ([partition, offset]) => {
          const log = logsOf(key)?.[partition];
          const error =
            isById && !log
              ? UNKNOWN_TOPIC_ID
              : errorIn(session, log) || (offset < log.start || offset > log.end ? OUT_OF_RANGE : 0);
          const batches = [];
          for (const entry of error ? [] : log.entries.filter(({ next }) => next > offset && next <= endOf(log))) {
            if (room <= 0) break;
            const bytes = entry.build(entry.offset);
            // An answer's first batch is whole, and its last is cut wherever the limit falls.
            batches.push(isFirst ? bytes : bytes.subarray(0, room));
            room -= bytes.length;
            isFirst = false;
          }
          kafka.fetchedBytes += batches.reduce((sum, { length }) => sum + length, 0);
          const aborted = readsCommitted && !error ? log.aborted.filter(({ lastOffset }) => lastOffset >= offset) : [];
          out
            .int32(partition)
            .int16(error)
            .int64(log?.end ?? -1)
            .int64(log?.stable ?? -1)
            .int64(log?.start ?? -1);
          out
            .array(aborted, ({ producer, firstOffset }) => out.int64(producer).int64(firstOffset))
            .int32(-1)
            .blob(batches);
        }),
      );
  },

  FindCoordinator({ kafka, node }, _, out) {
    out
      .int32(0)
      .int16(kafka.errors.FindCoordinator ?? 0)
      .string('')
      .int32(node)
      .string('127.0.0.1')
      .int32(kafka.nodes[node].port);
  },

  OffsetCommit({ kafka }, input, out) {
    const [group] = [input.string(), input.int32(), input.string(), input.int64()];
    out.array(
      readTopics(
        input,
        () => input.string(),
        () => [input.int64(), input.string()][0],
      ),
      ([topic, partitions]) =>
        out.string(topic).array(partitions, ([partition, offset]) => {
          kafka.groups.set(`${group} ${topic}/${partition}`, offset);
          out.int32(partition).int16(0);
        }),
    );
  },
};
