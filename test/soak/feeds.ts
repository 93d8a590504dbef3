// The sources of a soak. Each gives a pipeline's SOURCE, its format, and what writes a range of its records.
import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MOCK_PARTITIONS } from '../../bench/kafka-cluster.ts';
import { record, textOf } from '../support/checker.ts';

const KEPT_FILES = 30;
const WRITES_PER_LOG = 15;
const KEPT_LOGS = 3;

const fileName = (turn) => `${String(turn).padStart(8, '0')}.csv`;

function landing(site, stream) {
  const path = site.path('landing', String(stream));
  mkdirSync(path, { recursive: true });
  return { source: `FILESYSTEM PREFIX '${path}'`, at: (name) => join(path, name) };
}

/** A write's `turn` counts from 0, and it says whether it made a file. */
export const FEEDS = {
  /** New files, of which the old are deleted. */
  files(site, stream) {
    const { source, at } = landing(site, stream);
    const write = (turn, from, to) => {
      writeFileSync(at('next.tmp'), textOf('csv', stream, from, to));
      renameSync(at('next.tmp'), at(fileName(turn)));
      rmSync(at(fileName(turn - KEPT_FILES)), { force: true });
      return true;
    };
    return { source, format: 'csv', write };
  },

  /** One log, which is rotated by renaming. */
  log(site, stream) {
    const { source, at } = landing(site, stream);
    const write = (turn, from, to) => {
      const generation = turn / WRITES_PER_LOG;
      const isNew = Number.isInteger(generation);
      if (isNew && turn > 0) {
        renameSync(at('app.log'), at(`app.log.${generation}`));
        rmSync(at(`app.log.${generation - KEPT_LOGS}`), { force: true });
      }
      appendFileSync(at('app.log'), textOf('json', stream, from, to));
      return isNew;
    };
    return { source: `${source} FILTER 'app.log*'`, format: 'json', write };
  },

  async kafka(site, stream) {
    const kafka = await site.kafka();
    const topic = await kafka.createTopic();
    const write = async (turn, from, to) => {
      const messages = Array.from({ length: to - from }, (_, index) => ({
        value: JSON.stringify(record(stream, from + index)),
        partition: turn % MOCK_PARTITIONS,
      }));
      await kafka.producer.send({ topic, messages });
      return false;
    };
    return { source: `KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}'`, format: 'json', write };
  },

  /** New objects, of which the old are deleted. */
  async s3(site, stream) {
    const s3 = await site.s3();
    const bucket = await s3.createBucket();
    const { DeleteObjectCommand } = await import('@aws-sdk/client-s3');
    const write = async (turn, from, to) => {
      await s3.put(bucket, fileName(turn), textOf('csv', stream, from, to));
      if (turn >= KEPT_FILES)
        await s3.client.send(new DeleteObjectCommand({ Bucket: bucket, Key: fileName(turn - KEPT_FILES) }));
      return true;
    };
    return { source: s3.source(bucket), format: 'csv', write };
  },
};
