import type { Field } from '../../core/field.ts';
import type { Format } from '../../core/format.ts';
import type { RecordFormat } from '../api/contracts.ts';
import { NO_OPTIONS } from './guard.ts';

export function formatDefinition(own: RecordFormat): Format {
  const createScanner = async (_: unknown, fields: readonly Field[]) =>
    new (await import('./record-scanner.ts')).RecordScanner(own, fields);
  return {
    names: [own.name],
    options: NO_OPTIONS,
    pointIsDecimal: true,
    hasBytes: true,
    isLocal: true,
    scanning: { createSplitter: () => () => 0, createScanner },
    messaging: { checkOptions: async () => undefined, createScanner },
  };
}
