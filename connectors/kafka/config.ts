import { PenstockError } from '../../src/core/errors.ts';
import type { OptionSchema } from '../../src/core/options.ts';
import { type KafkaOptions, kafkaOptions } from './options.ts';

/** Settings whose option has the same name, with underscores for dots. */
const SAME_NAME =
  /^(auto\.offset\.reset|isolation\.level|security\.protocol|(group|client)\.id|sasl\.(mechanism|username|password)|ssl\.((ca|certificate|key)\.location|key\.password|endpoint\.identification\.algorithm))$/;
/** Settings that tune another client's buffers, timers and group membership. None changes what is loaded. */
const TUNING =
  /^((max\.partition\.)?fetch\.(min|max|message\.max)?\.?bytes|fetch\.(max\.wait|wait\.max)\.ms|max\.poll\.(records|interval\.ms)|(session|request|socket)\.timeout\.ms|heartbeat\.interval\.ms|(retry|reconnect)\.backoff(\.max)?\.ms|metadata\.max\.age\.ms|enable\.auto\.commit|auto\.commit\.interval\.ms|client\.dns\.lookup)$/;
const OLDER_WORDS = new Map([
  ['smallest', 'earliest'],
  ['beginning', 'earliest'],
  ['largest', 'latest'],
  ['end', 'latest'],
  ['', 'none'],
]);

/** Parses a JSON object. The parser's own message would quote the text, which may hold a secret. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? { ...value } : undefined;
  } catch {
    return undefined;
  }
}

/** The options with those that CONFIG gives. A setting that Penstock cannot honour is refused. */
export function withConfig(options: KafkaOptions): KafkaOptions {
  const config = parseObject(options.config ?? '{}');
  if (!config) throw new PenstockError('CONFIG is not a JSON object.');
  const merged: Record<string, unknown> = { ...options };
  for (const [key, value] of Object.entries(config).flatMap(([key, value]) => plainSettings(key, value))) {
    if (TUNING.test(key)) continue;
    if (!SAME_NAME.test(key)) {
      const hint = /store/.test(key)
        ? ' Give PEM files in ssl.ca.location, ssl.certificate.location and ssl.key.location.'
        : '';
      const name = /^[a-z.]{1,80}$/.test(key) ? `the setting ${key}` : 'a setting';
      throw new PenstockError(`CONFIG has ${name}, which Penstock does not implement.${hint}`);
    }
    const name = key.replaceAll('.', '_') as keyof typeof kafkaOptions.properties;
    const { enum: choices }: OptionSchema = kafkaOptions.properties[name];
    const chosen = choices ? (OLDER_WORDS.get(value.toLowerCase()) ?? value.toLowerCase()) : value;
    if (choices && !choices.includes(chosen))
      throw new PenstockError(`${key} in CONFIG takes ${choices.join(' or ')}.`);
    if ((merged[name] ?? chosen) !== chosen)
      throw new PenstockError(`${name.toUpperCase()} is given twice, with different values.`);
    merged[name] = chosen;
  }
  return merged as KafkaOptions;
}

function plainSettings(key: string, value: unknown): [string, string][] {
  if (typeof value === 'object') throw new PenstockError('The values in CONFIG are strings, numbers or booleans.');
  if (key !== 'sasl.jaas.config') return [[key === 'sasl.mechanisms' ? 'sasl.mechanism' : key, String(value)]];
  const entries = [...String(value).matchAll(/([\w.]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s;]+))/g)];
  if (entries.length !== 2 || !entries.every(([, name]) => name === 'username' || name === 'password'))
    throw new PenstockError('sasl.jaas.config in CONFIG must give a username and a password, and nothing else.');
  return entries.map(([, name, quoted, single, bare]) => [
    `sasl.${name}`,
    quoted?.replace(/\\(.)/g, '$1') ?? single ?? bare,
  ]);
}
