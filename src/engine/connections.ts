import type { DestinationDefinition } from '../core/destination.ts';
import { PenstockError, StatementError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { bindOptions } from '../plan/bind-options.ts';
import { destinations } from '../registry.ts';
import { checked } from '../sql/databend/settings.ts';
import { s3SettingsOf } from '../sql/databend/storage.ts';
import type { Store } from '../state/store.ts';
import { NamedObjects } from './named-objects.ts';

export interface ConnectionDefinition {
  readonly type: string;
  /** As they were written, so `${NAME}` is read when they are used. */
  readonly options: JsonObject;
  /** For a destination: what its relative paths are resolved against. */
  readonly directory?: string;
}

interface ConnectionType {
  /** Throws for options that it does not take. */
  check(options: JsonObject): JsonObject;
  /** The options that are no secret. */
  readonly shown: readonly string[];
}

const TYPES: Readonly<Record<string, ConnectionType>> = {
  s3: { check: s3SettingsOf, shown: ['endpoint_url', 'region', 'enable_virtual_host_style'] },
  ...Object.fromEntries(
    destinations.map((definition): [string, ConnectionType] => [
      definition.name,
      { shown: definition.shown, check: (options) => destinationOptions(definition, options) && options },
    ]),
  ),
};

/** Checks a destination's options, and fills in the defaults and the environment's values. */
export function destinationOptions({ name, options: schema }: DestinationDefinition, options: JsonObject): JsonObject {
  const at = { line: 1, column: 1 };
  try {
    return bindOptions(
      { name, at, options: Object.entries(options).map(([name, value = null]) => ({ name, value, at })) },
      schema,
    );
  } catch (error) {
    // It is at no place in the statement at hand.
    throw error instanceof StatementError ? new PenstockError(error.message) : error;
  }
}

/** The ways into other systems that users have named. */
export class Connections extends NamedObjects<ConnectionDefinition> {
  constructor(store: Store) {
    super(store, 'connection');
  }
}

/** What the settings of a CREATE CONNECTION define. */
export function connectionOf({ type: given, storage_type: storage, ...options }: JsonObject): ConnectionDefinition {
  if ((given === undefined) === (storage === undefined))
    throw new PenstockError("A connection needs one TYPE or STORAGE_TYPE, such as STORAGE_TYPE = 's3'.");
  const { type = '' } = checked('CONNECTION', { type: given ?? storage }, { type: Object.keys(TYPES) });
  return { type, options: TYPES[type].check(options) };
}

/** Its options, with the secret ones masked. A URL may have had a password put in it. */
export function describeOptions({ type, options }: ConnectionDefinition): string {
  const isShown = (name: string): boolean => TYPES[type].shown.includes(name) && !/[@?#]/.test(String(options[name]));
  return Object.keys(options)
    .map((name) => `${name}=${isShown(name) ? options[name] : '******'}`)
    .join(' ');
}
