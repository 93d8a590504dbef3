// Each source gives the text after SOURCE, its `format`, and `feed`, which adds some records and counts them in `lengths`.
import { renameSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { textOf } from '../support/checker.ts';

export const BAD_EVERY = 47;
const PARTITIONS = 4;
const RECORDS_A_FILE = 60;

/** The text of a stream's next records. They are counted first, as a reader may see them at once. */
function nextText(lengths, format, stream, count) {
  lengths[stream] += count;
  return textOf(format, stream, lengths[stream] - count, lengths[stream], BAD_EVERY);
}

/** Three files grow, by writes that end inside records, and are rotated by renaming. */
function directory({ folder, lengths }, dice) {
  const format = dice.pick(['csv', 'json']);
  const begin = (name) => ({ name, path: folder.write(name, ''), stream: lengths.push(0) - 1, unwritten: '' });
  const files = [0, 1, 2].map((slot) => begin(`in/${slot}.log`));
  const write = (file, length) => {
    folder.append(file.name, file.unwritten.slice(0, length));
    file.unwritten = file.unwritten.slice(length);
  };
  const flush = (file) => write(file, file.unwritten.length);
  return {
    text: `FILESYSTEM PREFIX '${folder.path('in')}' SETTLE_SECONDS 600`,
    format,
    feed() {
      const slot = dice.between(0, files.length - 1);
      const file = files[slot];
      files.forEach(flush);
      if (lengths[file.stream] > RECORDS_A_FILE) {
        renameSync(file.path, `${file.path}.${file.stream}`);
        files[slot] = begin(file.name);
      } else {
        file.unwritten = nextText(lengths, format, file.stream, dice.between(2, 30));
        write(file, file.unwritten.length - dice.between(0, 20));
      }
    },
    finish: () => files.forEach(flush),
  };
}

/** Objects arrive in no order of their keys, and some are compressed. */
async function s3(stage, dice) {
  const { lengths } = stage;
  const format = dice.pick(['csv', 'json']);
  const { server, bucket, endpoint } = await stage.openBucket('source');
  return {
    text: `${server.source(bucket, endpoint)} POLL_SECONDS 0.5 READ_TIMEOUT_SECONDS 2`,
    format,
    feed: () =>
      server.turns.take(() => {
        const stream = lengths.push(0) - 1;
        const [key, text] = [`${dice.between(0, 9)}/${stream}`, nextText(lengths, format, stream, dice.between(1, 80))];
        return dice.oneIn(4) ? server.put(bucket, `${key}.gz`, gzipSync(text)) : server.put(bucket, key, text);
      }),
  };
}

async function kafka(stage, dice) {
  const { lengths } = stage;
  const { server, servers } = await stage.reachKafka('source');
  const topic = await stage.createTopic('in', PARTITIONS);
  lengths.push(...Array(PARTITIONS).fill(0));
  return {
    text: `KAFKA BOOTSTRAP_SERVERS '${servers}' TOPIC '${topic}'`,
    format: 'json',
    feed: () =>
      server.turns.take(() => {
        const partition = dice.between(0, PARTITIONS - 1);
        return server.produce(topic, partition, nextText(lengths, 'json', partition, dice.between(1, 30)).match(/.+/g));
      }),
  };
}

export const SOURCES = { directory, s3, kafka };
