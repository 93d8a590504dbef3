// The peer: a kafkajs consumer on default settings whose eachBatch only counts. It writes down how
// long it waited to join its group, which is the broker's delay and not its own work.
const { writeFileSync } = require('node:fs');
const { Kafka, logLevel } = require('kafkajs');

const [servers, topics, expected, report] = process.argv.slice(2);
const kafka = new Kafka({ brokers: servers.split(','), logLevel: logLevel.NOTHING });
const consumer = kafka.consumer({ groupId: `peer-${process.pid}-${Date.now()}` });
let left = Number(expected);

async function run() {
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => writeFileSync(report, String(payload.duration)));
  await consumer.connect();
  await consumer.subscribe({ topics: topics.split(','), fromBeginning: true });
  await consumer.run({
    async eachBatch({ batch }) {
      left -= batch.messages.length;
      if (left <= 0) process.exit(left === 0 ? 0 : 1);
    },
  });
}

run();
