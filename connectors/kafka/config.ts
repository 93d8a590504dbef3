import { PenstockError } from '../../src/core/errors.ts';
import { parseObject } from '../../src/core/json.ts';
import type { OptionsSchema } from '../../src/core/options.ts';
import type { ClientOptions } from './options.ts';

/** Settings whose option has the same name, with underscores for dots. */
const SAME_NAME =
  /^(auto\.offset\.reset|compression\.type|isolation\.level|security\.protocol|(group|client)\.id|sasl\.(mechanism|username|password)|ssl\.((ca|certificate|key)\.location|key\.password|endpoint\.identification\.algorithm))$/;
/** Settings that tune another client's buffers, timers and group membership. None changes what is loaded. */
const TUNING =
  /^((max\.partition\.)?fetch\.(min|max|message\.max)?\.?bytes|fetch\.(max\.wait|wait\.max)\.ms|max\.poll\.(records|interval\.ms)|(session|request|socket)\.timeout\.ms|heartbeat\.interval\.ms|(retry|reconnect)\.backoff(\.max)?\.ms|metadata\.max\.age\.ms|enable\.auto\.commit|auto\.commit\.interval\.ms|client\.dns\.lookup)$/;
/** The same for a producer, with those that say what Penstock always does. Each is followed by its value. */
const PRODUCER_TUNING =
  /^((linger|delivery\.timeout|max\.block)\.ms=|batch\.size=|buffer\.memory=|retries=|max\.request\.size=|max\.in\.flight\.requests\.per\.connection=|acks=(all|-1)$|enable\.idempotence=true$)/;
const OLDER_WORDS = new Map([
  ['smallest', 'earliest'],
  ['beginning', 'earliest'],
  ['largest', 'latest'],
  ['end', 'latest'],
  ['', 'none'],
]);

/** The options with those that CONFIG gives. A setting that Penstock cannot honour is refused. */
export function withConfig<Options extends ClientOptions>(options: Options, { properties }: OptionsSchema): Options {
  const config = parseObject(options.config ?? '{}');
  if (!config) throw new PenstockError('CONFIG is not a JSON object.');
  const merged: Record<string, unknown> = { ...options };
  for (const [key, value] of Object.entries(config).flatMap(([key, value]) => plainSettings(key, value))) {
    if (TUNING.test(key) || PRODUCER_TUNING.test(`${key}=${value}`)) continue;
    const name = key.replaceAll('.', '_');
    if (!SAME_NAME.test(key) || !properties[name]) {
      const hint = /store/.test(key)
        ? ' Give PEM files in ssl.ca.location, ssl.certificate.location and ssl.key.location.'
        : '';
      const named = /^[a-z.]{1,80}$/.test(key) ? `the setting ${key}` : 'a setting';
      throw new PenstockError(`CONFIG has ${named}, which Penstock does not implement.${hint}`);
    }
    const { enum: choices } = properties[name];
    const chosen = choices ? (OLDER_WORDS.get(value.toLowerCase()) ?? value.toLowerCase()) : value;
    if (choices && !choices.includes(chosen))
      throw new PenstockError(`${key} in CONFIG takes ${choices.join(' or ')}.`);
    if ((merged[name] ?? chosen) !== chosen)
      throw new PenstockError(`${name.toUpperCase()} is given twice, with different values.`);
    merged[name] = chosen;
  }
  return merged as Options;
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
