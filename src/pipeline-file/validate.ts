import { Ajv, type ErrorObject } from 'ajv';
import { suggest } from '../core/names.ts';
import { Mistake } from './mistake.ts';
import { pipelineSchema } from './schema.ts';
import type { PipelineFile } from './shape.ts';

const KINDS: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of keys to values',
};

// A test checks the schema itself.
const ajv = new Ajv({ verbose: true, meta: false, validateSchema: false, strict: false, code: { optimize: false } });

export function validate(value: unknown): PipelineFile {
  const passes = ajv.compile<PipelineFile>(pipelineSchema);
  if (passes(value)) return value;
  throw mistakeOf((passes.errors as ErrorObject[])[0]);
}

function mistakeOf({ instancePath, keyword, params, parentSchema, message }: ErrorObject): Mistake {
  const path = instancePath
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  switch (keyword) {
    case 'additionalProperties': {
      const key: string = params.additionalProperty;
      return new Mistake([...path, key], `There is no such key.${suggest(key, Object.keys(parentSchema?.properties))}`);
    }
    case 'required':
      return new Mistake([...path, params.missingProperty], 'This is missing.');
    case 'type':
      return new Mistake(
        path,
        `This must be ${[params.type]
          .flat()
          .map((type) => KINDS[type] ?? type)
          .join(' or ')}.`,
      );
    case 'enum':
      return new Mistake(path, `This must be one of: ${params.allowedValues.join(', ')}.`);
    case 'const':
      return new Mistake(path, `This must be ${params.allowedValue}.`);
    default:
      return new Mistake(path, params.limit === 1 && /^min[LPI]/.test(keyword) ? 'This is empty.' : `This ${message}.`);
  }
}
