// The peer: a kafkajs producer that sends each line of a file as it is, in one transaction.
import { createReadStream } from 'node:fs';
import kafkajs from 'kafkajs';

const [servers, topic, path] = process.argv.slice(2);
const kafka = new kafkajs.Kafka({ brokers: servers.split(','), logLevel: kafkajs.logLevel.NOTHING });
const producer = kafka.producer({ transactionalId: topic, idempotent: true, maxInFlightRequests: 1 });
await producer.connect();
const transaction = await producer.transaction();
let rest = '';
for await (const text of createReadStream(path, { encoding: 'utf8', highWaterMark: 2 ** 20 })) {
  const lines = (rest + text).split('\n');
  rest = lines.pop();
  await transaction.send({ topic, messages: lines.map((value) => ({ value })) });
}
await transaction.commit();
await producer.disconnect();
