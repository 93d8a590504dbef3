// The peer: a kafkajs consumer on default settings whose eachBatch only counts, or copies the values to a file if it
// is given one. Its time leaves out its wait to join its group, which is the broker's delay and not its own work.
const { appendFileSync } = require('node:fs');
const { Kafka, logLevel } = require('kafkajs');
const report = require('./report.cjs');

const [servers, topics, expected, copy] = process.argv.slice(2);
const kafka = new Kafka({ brokers: servers.split(','), logLevel: logLevel.NOTHING });
const consumer = kafka.consumer({ groupId: `peer-${process.pid}-${Date.now()}` });
const PATIENCE_MS = 60_000;
let [rows, joinMs] = [0, 0];

function finish() {
  report({ counts: { rows }, timed: { seconds: process.uptime() - joinMs / 1000 } });
  process.exit();
}

async function run() {
  const stalled = setTimeout(finish, PATIENCE_MS);
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    joinMs += payload.duration;
  });
  await consumer.connect();
  await consumer.subscribe({ topics: topics.split(','), fromBeginning: true });
  await consumer.run({
    async eachBatch({ batch: { messages } }) {
      if (copy) appendFileSync(copy, messages.map(({ value }) => `${value}\n`).join(''));
      rows += messages.length;
      stalled.refresh();
      if (rows >= Number(expected)) finish();
    },
  });
}

run();
