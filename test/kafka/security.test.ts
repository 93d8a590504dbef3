import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { Folder } from '../support/folder.ts';
import { definition, hasRealBroker, numbered, pipelineOn, sharedServer } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { missing } from '../support/programs.ts';

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'];
const sasl = { username: 'loader', password: 'hunter2"x' };
const loginOf = (mechanism, { username, password }) =>
  `SECURITY_PROTOCOL 'SASL_PLAINTEXT' SASL_MECHANISM '${mechanism}' SASL_USERNAME '${username}' SASL_PASSWORD '${password}'`;

async function setUp(manner, options) {
  const kafka = await FakeKafka.open(manner);
  const topic = kafka.createTopic();
  kafka.produce(topic, numbered(0, 2));
  return { kafka, topic, p: await pipelineOn(kafka, `TOPIC '${topic}' ${options}`) };
}

async function expectLogin(listener, topic, mechanism, user) {
  const right = await pipelineOn(listener, `TOPIC '${topic}' ${loginOf(mechanism, user)}`);
  const wrong = await pipelineOn(listener, `TOPIC '${topic}' ${loginOf(mechanism, { ...user, password: 'mistaken' })}`);
  expect([await right.drain(), await wrong.drain()]).toEqual([true, false]);
  expect(await right.values()).toEqual([0, 1]);
  expect(await wrong.failure()).toContain(`refused the login of ${user.username}`);
  expect(wrong.logs.join()).not.toContain('mistaken');
}

test.each(MECHANISMS)('SASL %s logs in, and a wrong password is an error that says so', async (mechanism) => {
  const { kafka, topic } = await setUp({ sasl }, '');
  await expectLogin(kafka, topic, mechanism, sasl);
});

// user:password@host:port of a SASL_PLAINTEXT listener of the cluster in KAFKA_BROKERS, and the mechanisms that it has.
const { KAFKA_SASL_LISTENER, KAFKA_SASL_MECHANISMS = 'PLAIN' } = process.env;
describe.runIf(hasRealBroker && KAFKA_SASL_LISTENER)('on KAFKA_SASL_LISTENER', () => {
  const open = sharedServer();
  test.each(KAFKA_SASL_MECHANISMS.split(','))('SASL %s', async (mechanism) => {
    const { username, password, host } = new URL(`kafka://${KAFKA_SASL_LISTENER}`);
    const kafka = await open();
    const topic = await kafka.createTopic(1);
    await kafka.produce(topic, numbered(0, 2));
    await expectLogin({ servers: host }, topic, mechanism, { username, password });
  });
});

test('CONFIG takes a JAAS login, and a session that is about to end is renewed', async () => {
  const config = {
    'security.protocol': 'SASL_PLAINTEXT',
    'sasl.mechanism': 'SCRAM-SHA-512',
    'sasl.jaas.config': `org.apache.kafka.common.security.scram.ScramLoginModule required username="loader" password="hunter2\\"x";`,
    'group.id': 'watched',
    'session.timeout.ms': 45000,
  };
  const { kafka, topic, p } = await setUp(
    { sasl: { ...sasl, lifetimeMs: 10_100 } },
    `CONFIG '${JSON.stringify(config)}'`,
  );
  await p.sql('START PIPELINE p');
  await expect.poll(() => kafka.requests.filter((name) => name === 'SaslHandshake').length).toBeGreaterThan(5);
  kafka.produce(topic, numbered(2, 3));
  await expect.poll(() => kafka.groupOffset('watched', topic)).toBe(3);
  expect(p.logs).toEqual([]);
});

test('a password is not sent in the clear unless that is stated', async () => {
  const { kafka, p } = await setUp({ sasl }, "SASL_USERNAME 'loader' SASL_PASSWORD 'hunter2'");
  await p.sql('START PIPELINE p');
  await expect.poll(p.failure).toContain('check SECURITY_PROTOCOL');
  expect(kafka.requests).toEqual([]);
});

test('a topic that the user may not read is named', async () => {
  const { kafka, topic, p } = await setUp({}, '');
  kafka.errors.Metadata = 29;
  expect(await p.drain()).toBe(false);
  expect(await p.failure()).toContain(`does not allow this user access to topic ${topic}`);
});

test("a secret is in no output and not in the warehouse, and the files that hold it are its owner's alone", async () => {
  const folder = new Folder();
  const kafka = await FakeKafka.open({ sasl: { ...sasl, password: 'hunter2' } });
  const source = (password) => `TOPIC '${kafka.createTopic()}' ${loginOf('PLAIN', { ...sasl, password })}`;
  const views = ['pipelines', 'pipeline_status', 'pipeline_partitions', 'pipeline_metrics', 'pipeline_events'];
  const replacing = (options) => definition(kafka, options).replace('CREATE PIPELINE', 'CREATE OR REPLACE PIPELINE');
  const scripts = [
    [0, `${definition(kafka, source('hunter2'))} START PIPELINE p; ALTER PIPELINE p SET OFFSETS EARLIEST`],
    [0, `SHOW PIPELINES; FROM _penstock.pipelines; ${views.map((view) => `FROM sys.${view};`).join('')}`],
    [1, `${replacing(source('hunter22'))} START PIPELINE p; SHOW PIPELINE_STATUS`],
    [1, replacing(`TOPIC 'a' CONFIG '{"sasl.password": hunter2}'`)],
    [1, replacing(`TOPIC 'a' CONFIG '{"sasl.mechanism": "hunter2"}'`)],
    [1, replacing("TOPIC 'a' SSL_KEY_LOCATION 'hunter2'")],
    [1, replacing("TOPIC 'a' SASL_PASWORD 'hunter2'")],
    [1, definition({ servers: 'kafka://me:hunter2@127.0.0.1' }, "TOPIC 'a'")],
  ];
  for (const [expected, script] of scripts) {
    const { code, stdout, stderr } = await penstock(['run', folder.write('s.sql', script), '--until-idle'], {
      cwd: folder.root,
    });
    expect(stdout + stderr).not.toContain('hunter2');
    expect(code, stderr).toBe(expected);
  }
  const holders = readdirSync(folder.path('.penstock'), { recursive: true }).filter((name) => {
    const path = folder.path('.penstock', name);
    return statSync(path).isFile() && readFileSync(path).includes('hunter2');
  });
  expect(holders.filter((name) => !name.startsWith('state/'))).toEqual([]);
  expect(statSync(folder.path('.penstock/state')).mode & 0o077).toBe(0);
});

describe.skipIf(missing('openssl', 'openssl'))('TLS', () => {
  /** A certificate that is its own authority. */
  function identity(folder, name, address, keyOption = ['-nodes']) {
    const [key, cert] = [folder.path(`${name}.key`), folder.path(`${name}.pem`)];
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=${name} -addext subjectAltName=IP:${address}`;
    execFileSync('openssl', [...request.split(' '), ...keyOption, '-keyout', key, '-out', cert], { stdio: 'pipe' });
    return { key: readFileSync(key), cert: readFileSync(cert) };
  }

  const TRUSTING = "SSL_CA_LOCATION 'DIR/broker.pem'";
  const CLIENT =
    "SSL_CERTIFICATE_LOCATION 'DIR/client.pem' SSL_KEY_LOCATION 'DIR/client.key' SSL_KEY_PASSWORD 'secret'";
  test.each([
    ['a trusted broker', {}, TRUSTING, undefined],
    ['SASL inside TLS', { sasl }, `${TRUSTING} SASL_USERNAME 'loader' SASL_PASSWORD '${sasl.password}'`, undefined],
    ['mutual TLS', { isMutual: true }, `${TRUSTING} ${CLIENT}`, undefined],
    ['mutual TLS with no certificate', { isMutual: true }, TRUSTING, 'certificate required'],
    ['an unknown authority', {}, "SECURITY_PROTOCOL 'SSL'", 'self-signed certificate'],
    ["another host's certificate", { address: '127.0.0.2' }, TRUSTING, 'does not match'],
    [
      'the same, where that is allowed',
      { address: '127.0.0.2' },
      `${TRUSTING} CONFIG '{"ssl.endpoint.identification.algorithm": ""}'`,
      undefined,
    ],
  ])('%s', async (_, { isMutual, address = '127.0.0.1', ...manner }, options, problem) => {
    const folder = new Folder();
    const client = identity(folder, 'client', '127.0.0.1', ['-passout', 'pass:secret']);
    const tls = { ...identity(folder, 'broker', address), ca: client.cert, requestCert: isMutual };
    const { p } = await setUp({ ...manner, tls }, options.replaceAll('DIR', folder.root));
    expect(await p.drain()).toBe(!problem);
    expect(p.logs.at(-1)).toContain(problem ?? '2 records loaded');
  });
});
