import { StatementError } from '../../core/errors.ts';
import type { Component } from '../statement.ts';
import type { Clauses } from './clauses.ts';
import { component, type Values } from './component.ts';
import { Settings } from './settings.ts';

const DEFAULT_INTERVAL_MS = 2500;
const POLL_LIMITS_MS = [50, 86_400_000];
const WILDCARD = /[*?[]/;

/** Kafka's settings that become options of their own, so that a `${NAME}` in them need not be valid in JSON. */
const KAFKA_SECRETS = ['sasl.username', 'sasl.password', 'ssl.key.password'];
/** Those that tune only SingleStore's own client. */
const KAFKA_TUNING =
  /^(kafka_version|debug|(operation|metadata\.request|socket\.connection\.setup)\.timeout\.ms|api\.version\..*|broker\.version\.fallback|queued\..*|(receive\.)?message\.max\.bytes|socket\.(keepalive\.enable|(send|receive)\.buffer\.bytes)|topic\.metadata\.refresh\..*|fetch\.error\.backoff\.ms)$/;

/** The source, and what its CONFIG and CREDENTIALS say of a schema registry. */
export function sourceOf(clauses: Clauses): { source: Component; registryLogin: Values } {
  const { name, at } = clauses.source;
  const config = new Settings('CONFIG', clauses.config, at);
  const credentials = new Settings('CREDENTIALS', clauses.credentials, at);
  const either = (key: string): string | undefined => {
    const [configured, secret] = [config.text(key), credentials.text(key)];
    return configured === undefined || secret === undefined
      ? (configured ?? secret)
      : config.fail(`and CREDENTIALS both have ${key}`);
  };
  if (name === 'KAFKA') {
    const registryLogin = {
      schema_registry_username: either('schema.registry.username'),
      schema_registry_password: either('schema.registry.password'),
    };
    const secrets = Object.fromEntries(KAFKA_SECRETS.map((key) => [key.replaceAll('.', '_'), either(key)]));
    credentials.end();
    return {
      source: component({ name: 'kafka', at }, { ...secrets, ...kafkaOptions(clauses, config) }),
      registryLogin,
    };
  }
  const own = name === 'S3' ? s3Options(clauses, config, credentials) : directoryOptions(clauses, config);
  const options = { ...own, compression_method: config.flag('disable_gunzip') ? 'none' : undefined };
  config.end();
  credentials.end();
  return { source: component({ name: name === 'S3' ? 's3' : 'filesystem', at }, options), registryLogin: {} };
}

function kafkaOptions({ location }: Clauses, config: Settings): Values {
  const [, brokers, topic] = /^([^/]+)\/([^/]+)$/.exec(location.value) ?? [];
  if (!topic)
    throw new StatementError("KAFKA takes brokers and a topic, such as 'one:9092,two:9092/orders'.", location.at);
  const properties = config.rest().filter(([key]) => !KAFKA_TUNING.test(key));
  return {
    bootstrap_servers: brokers,
    topic,
    config: properties.length > 0 ? JSON.stringify(Object.fromEntries(properties)) : undefined,
  };
}

function directoryOptions({ location: { value: path, at } }: Clauses, config: Settings): Values {
  if (!path) throw new StatementError("FS takes a path, such as 'landing/*.csv'.", at);
  config.flag('process_zero_byte_files');
  return path.endsWith('/') && !WILDCARD.test(path) ? { prefix: path } : { filter: path };
}

function s3Options({ location, intervalMs }: Clauses, config: Settings, credentials: Settings): Values {
  const [, bucket, path] = /^(?:s3:\/\/)?([^/:]+)(?:\/(.*))?$/is.exec(location.value) ?? [];
  if (!bucket) throw new StatementError("S3 takes a bucket and a path, such as 'bucket/folder/*.json'.", location.at);
  config.flag('compatibility_mode');
  const [shortest, longest] = POLL_LIMITS_MS;
  return {
    bucket,
    ...objectsOf(path ?? '', config),
    region: config.text('region') || undefined,
    endpoint: config.text('endpoint_url') || undefined,
    start_modified_timestamp: thresholdOf(config),
    access_key_id: credentials.text('aws_access_key_id'),
    secret_access_key: credentials.text('aws_secret_access_key'),
    session_token: credentials.text('aws_session_token'),
    poll_seconds: Math.min(Math.max(intervalMs ?? DEFAULT_INTERVAL_MS, shortest), longest) / 1000,
  };
}

/** A path with no wildcard is the start of the keys, and need not end at a folder. */
function objectsOf(path: string, config: Settings): Values {
  const suffixes = config.take('suffixes') ?? [];
  if (!Array.isArray(suffixes) || !suffixes.every((suffix) => typeof suffix === 'string' && /^[\w.-]+$/.test(suffix)))
    config.fail('takes a list such as ["csv", "csv.gz"] for suffixes');
  const endings: string[] = suffixes.map((suffix) => `.${suffix.replace(/^\./, '')}`);
  if (!WILDCARD.test(path)) {
    const regex = `.*(?:${endings.join('|').replaceAll('.', '\\.')})`;
    return { name_prefix: path || undefined, filter_regex: endings.length > 0 ? regex : undefined };
  }
  if (endings.length === 0) return { filter: path };
  if (!/(?<!\*)\*$/.test(path)) config.fail('has suffixes, so a path with wildcards must end in one *');
  return { filter: path + (endings.length > 1 ? `{${endings}}` : endings[0]) };
}

function thresholdOf(config: Settings): string | undefined {
  const seconds = config.take('file_time_threshold');
  if (seconds === undefined) return undefined;
  if (!/^\d{1,11}$/.test(String(seconds))) config.fail('takes seconds since 1970 for file_time_threshold');
  return new Date(Number(seconds) * 1000).toISOString();
}
