import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Ajv, type ErrorObject } from 'ajv';
import schema from '../../config/settings.schema.json' with { type: 'json' };
import { messageOf, PenstockError } from '../core/errors.ts';
import { suggest } from '../core/names.ts';
import { PipelineDocument } from '../pipeline-file/document.ts';
import { isLoopback, type Settings } from './settings.ts';

type Key = keyof Settings;

export const SETTING_KEYS = Object.keys(schema.properties satisfies Record<Key, unknown>) as Key[];
const PATHS: readonly string[] = ['data', 'tls_cert', 'tls_key'] satisfies Key[];

/** The settings from one place. */
interface Layer {
  readonly values: Readonly<Record<string, unknown>>;
  /** What its relative paths are resolved against. */
  readonly directory: string;
  placed(key: string, message: string): string;
}

export function flagOf(key: string): string {
  return key.replaceAll('_', '-');
}

function variableOf(key: string): string {
  return `PENSTOCK_${key.toUpperCase()}`;
}

function fileLayer(file: string): Layer {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new PenstockError(`${file} cannot be read: ${messageOf(error)}`);
  }
  const document = new PipelineDocument(text, file);
  const values = document.value ?? {};
  if (typeof values !== 'object' || Array.isArray(values))
    throw new PenstockError(document.placed([], 'This must be a mapping of settings to values.'));
  return { values: { ...values }, directory: dirname(file), placed: (key, message) => document.placed([key], message) };
}

/** What is not plainly of the setting's type stays text, for the schema to refuse. */
function fromText(key: Key, text: string): unknown {
  const { type } = schema.properties[key];
  if (type === 'array') return text.split(',').flatMap((item) => item.trim() || []);
  if (type === 'integer' && /^-?\d+$/.test(text)) return Number(text);
  return type === 'boolean' && /^(true|false)$/.test(text) ? text === 'true' : text;
}

function textLayer(textOf: (key: Key) => string | undefined, placeOf: (key: string) => string): Layer {
  const given = SETTING_KEYS.flatMap((key) => {
    const text = textOf(key);
    return text === undefined ? [] : [[key, fromText(key, text)]];
  });
  return { values: Object.fromEntries(given), directory: '.', placed: (key, message) => `${placeOf(key)}: ${message}` };
}

function mistakeOf({ instancePath, keyword, params, message }: ErrorObject): [key: string, message: string] {
  const key = instancePath.split('/')[1];
  switch (keyword) {
    case 'additionalProperties':
      return [
        params.additionalProperty,
        `There is no such setting.${suggest(params.additionalProperty, SETTING_KEYS)}`,
      ];
    case 'dependencies':
      return [params.property, `This needs ${params.missingProperty} too.`];
    case 'enum':
      return [key, `This must be one of: ${params.allowedValues.join(', ')}.`];
    default: {
      if (key === 'cluster') return [key, 'This must be a name of up to 100 letters, digits, - and _.'];
      const isSize = 'pattern' in schema.properties[key as Key];
      return [key, isSize ? 'This must be a size with its unit, such as 512MiB or 2GB.' : `This ${message}.`];
    }
  }
}

/** Takes each setting from its flag, or else the environment, or else the file. It uses no thread of Node's pool. */
export function loadSettings(
  flags: Readonly<Record<string, string | undefined>>,
  environment: NodeJS.ProcessEnv,
): Settings {
  const file = flags.config ?? environment.PENSTOCK_CONFIG;
  const layers = [
    ...(file ? [fileLayer(file)] : []),
    textLayer((key) => environment[variableOf(key)] || undefined, variableOf),
    textLayer(
      (key) => flags[flagOf(key)],
      (key) => `--${flagOf(key)}`,
    ),
  ];
  const layerOf = (key: string): Layer | undefined => layers.findLast(({ values }) => Object.hasOwn(values, key));
  const mistake = (key: string, message: string): Error =>
    new PenstockError(layerOf(key)?.placed(key, message) ?? message);

  const merged: unknown = Object.fromEntries(layers.flatMap(({ values }) => Object.entries(values)));
  const passes = new Ajv({ useDefaults: true }).compile<Settings>(schema);
  if (!passes(merged)) throw mistake(...mistakeOf((passes.errors as ErrorObject[])[0]));
  if (!isLoopback(merged.host) && !merged.tls_cert && !merged.allow_plaintext)
    throw mistake(
      'host',
      'Beyond loopback, tokens would cross the network in the clear. Set tls_cert and tls_key, or else allow_plaintext.',
    );
  const paths = Object.entries(merged).filter(([key]) => PATHS.includes(key));
  const resolved = paths.map(([key, path]) => [key, resolve(layerOf(key)?.directory ?? '.', path)]);
  return { ...merged, ...Object.fromEntries(resolved) };
}
