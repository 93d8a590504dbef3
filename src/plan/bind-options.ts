import { Ajv, type ErrorObject } from 'ajv';
import { type Location, StatementError } from '../core/errors.ts';
import type { Json, JsonObject } from '../core/json.ts';
import { suggest } from '../core/names.ts';
import type { OptionSchema, OptionsSchema } from '../core/options.ts';
import type { Component } from '../sql/statement.ts';
import { optionLabel } from './option-names.ts';

// The schemas are ours and are checked by a test, so loading the meta-schema would only slow the start.
const ajv = new Ajv({
  meta: false,
  validateSchema: false,
  strict: false,
  code: { optimize: false },
});

const EXPECTED: Readonly<Record<OptionSchema['type'], string>> = {
  string: 'a string in single quotes',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'TRUE or FALSE',
  array: "a list such as ['a', 'b']",
};

/** Puts in the value of each `${NAME}`. The definition is stored as written, so this happens on every use. */
function withEnvironment(value: Json, at: Location): Json {
  if (Array.isArray(value)) return value.map((item) => withEnvironment(item, at));
  if (typeof value !== 'string') return value;
  return value.replace(/\$\{([A-Za-z_]\w*)\}/g, (_, name: string) => {
    const found = process.env[name];
    if (found === undefined) throw new StatementError(`The environment variable ${name} is not set.`, at);
    return found;
  });
}

/** Checks a component's options against its schema, and fills in the defaults. */
export function bindOptions(component: Component, schema: OptionsSchema): JsonObject {
  const subject = component.name.toUpperCase();
  const options: Record<string, Json> = {};
  for (const { name, value, at } of component.options) {
    if (!Object.hasOwn(schema.properties, name)) {
      throw new StatementError(
        `${subject} has no option ${optionLabel(name)}.${suggest(optionLabel(name), Object.keys(schema.properties).map(optionLabel))}`,
        at,
      );
    }
    if (name in options) throw new StatementError(`${optionLabel(name)} is given twice.`, at);
    const property = schema.properties[name];
    const given = withEnvironment(value, at);
    if (typeof given !== 'string') options[name] = given;
    else options[name] = property.type === 'array' ? [given] : property.enum ? given.toLowerCase() : given;
  }

  // Compiling the rules of every option would take longer than all the rest of a plan.
  const given = {
    ...schema,
    properties: Object.fromEntries(Object.keys(options).map((name) => [name, schema.properties[name]])),
  };
  const validate = ajv.compile(given);
  ajv.removeSchema(given);
  if (validate(options as unknown)) {
    for (const [name, { default: fallback }] of Object.entries(schema.properties))
      if (fallback !== undefined) options[name] ??= structuredClone(fallback);
    return options;
  }
  const [error] = validate.errors as ErrorObject[];
  if (error.keyword === 'required')
    throw new StatementError(`${subject} needs ${optionLabel(error.params.missingProperty)}.`, component.at);
  const [, name, item] = error.instancePath.split('/');
  const { type, enum: choices } = schema.properties[name];
  const at = component.options.find((option) => option.name === name)?.at ?? component.at;
  if (choices)
    throw new StatementError(`${optionLabel(name)} takes ${choices.map((choice) => `'${choice}'`).join(' or ')}.`, at);
  const problem = error.keyword === 'type' && item === undefined ? `takes ${EXPECTED[type]}` : error.message;
  throw new StatementError(`${optionLabel(name)} ${problem}.`, at);
}
