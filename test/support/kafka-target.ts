import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { Workspace } from './workspace.ts';

const run = promisify(execFile);

/**
 * A topic's committed messages, by partition and offset, through kcat, which also checks their checksums.
 * kcat's JSON does not keep bytes, so keys and values are read from a second form, by their lengths.
 */
export async function readWithKcat(servers, topic, { withHeaders = true } = {}) {
  const kcat = async (...form) => {
    const settings = ['isolation.level=read_committed', 'check.crcs=true', 'fetch.wait.max.ms=10'].flatMap((each) => [
      '-X',
      each,
    ]);
    const args = ['-C', '-e', '-q', '-b', servers, '-t', topic, ...settings, ...form];
    return (await run('kcat', args, { encoding: 'buffer', maxBuffer: 2 ** 30, timeout: 20_000 })).stdout;
  };
  const output = await kcat('-f', '%p %o %T %K %S\\n%k%s');
  const envelopes = withHeaders
    ? String(await kcat('-J'))
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line))
    : [];
  const headersAt = new Map(envelopes.map(({ partition, offset, headers }) => [`${partition} ${offset}`, headers]));
  const messages = [];
  for (let at = 0; at < output.length; ) {
    const take = (length) => {
      at += Math.max(length, 0);
      return length < 0 ? null : output.subarray(at - length, at);
    };
    const line = take(output.indexOf('\n', at) + 1 - at);
    const [partition, offset, timestamp, keyLength, valueLength] = String(line).split(' ').map(Number);
    const flat = headersAt.get(`${partition} ${offset}`) ?? [];
    const headers = Object.fromEntries(flat.flatMap((name, index) => (index % 2 ? [] : [[name, flat[index + 1]]])));
    messages.push({ partition, timestamp, key: take(keyLength), value: take(valueLength), headers });
  }
  return messages.sort((left, right) => left.partition - right.partition);
}

/** Names for a connection's own topics, which a real cluster deletes with the others. */
export function ownTopics(kafka) {
  const name = `penstock-${randomBytes(6).toString('hex')}`;
  const [state, rejects] = [`${name}-state`, `${name}-rejects`];
  kafka.adopt?.(state, rejects);
  return { state, rejects, options: `STATE_TOPIC = '${state}' REJECTS_TOPIC = '${rejects}'` };
}

/** A workspace with connection `k`. */
export async function connectedTo(kafka, options = '', own = ownTopics(kafka)) {
  const workspace = await Workspace.open();
  await workspace.sql(
    `CREATE CONNECTION k TYPE = 'kafka' BOOTSTRAP_SERVERS = '${kafka.servers}' ${own.options} ${options}`,
  );
  let count = 0;
  return Object.assign(workspace, {
    own,
    /** Loads JSON records by a new pipeline, and throws if it fails. `blocks` has @ for the topic. Gives the messages. */
    async send(topic, records, blocks) {
      const name = `p${count++}`;
      workspace.writeOld(
        `${name}/a.json`,
        records.map((each) => `${typeof each === 'string' ? each : JSON.stringify(each)}\n`).join(''),
      );
      const into = (blocks.startsWith('INTO') ? blocks : `INTO @ SELECT ${blocks}`).replaceAll('@', `k."${topic}"`);
      const text = `CREATE PIPELINE ${name} SOURCE FILESYSTEM PREFIX '${name}' EXTRACT FORMAT json ${into}; START PIPELINE ${name} ERROR LIMIT -1`;
      await workspace.run(text);
      const { status, status_message } = await workspace.status(name);
      if (status !== 'COMPLETED') throw new Error(status_message);
      return kafka.read(topic);
    },
  });
}

export const valuesOf = (messages) => messages.map(({ value }) => value && String(value));
