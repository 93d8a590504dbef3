import { PenstockError } from '../../core/errors.ts';
import type { FileVersion } from '../../core/files.ts';
import { Verdict } from '../../core/format.ts';
import type { JsonObject } from '../../core/json.ts';
import { formatOfHead, packingOf } from '../../plan/recognize.ts';
import { findFormat } from '../../registry.ts';
import { type Choice, withOptions } from './location.ts';
import { ANY_FORMAT, type Head, type Sampler, type Subject } from './sampler.ts';
import type { Stated } from './settings.ts';

const EXAMINED_MESSAGES = 1000;
const LINE_END = Buffer.from('\n');

/** A subject whose format is settled. */
export interface Examined extends Subject {
  /** Those of delimited text, by position. */
  readonly names?: readonly string[];
}

/** Gives nothing for a file that is blank. */
export async function examineFile(
  given: Choice,
  file: FileVersion,
  stated: Stated,
  sampler: Sampler,
): Promise<Examined[]> {
  const { charset_name } = stated.format;
  const format = withOptions(ANY_FORMAT, charset_name ? { charset_name } : {});
  const stored = await sampler.headOf({ source: given, format, file });
  const packing = given.options.compression_method ? undefined : packingOf(stored.bytes);
  const source = packing ? withOptions(given, { compression_method: packing }) : given;
  const head = packing ? await sampler.headOf({ source, format, file }) : stored;
  if (head.isWhole && head.bytes.toString().trim() === '') return [];
  try {
    return [
      await settle({ source, file }, stated.formatName ?? formatOfHead(head.bytes), head, stated.format, sampler),
    ];
  } catch (error) {
    throw error instanceof PenstockError
      ? new PenstockError(`${file.name}: ${error.message.replace(/\.$/, '')}.`)
      : error;
  }
}

export async function examineTopic(source: Choice, stated: Stated, sampler: Sampler): Promise<Examined> {
  const spans = await sampler.records(await sampler.plan({ source, format: ANY_FORMAT }), EXAMINED_MESSAGES);
  const messages = spans.flatMap(({ part, from, to }) =>
    Array.from({ length: to - from }, (_, index) => from + index)
      .filter((row) => part.records.verdicts[row] !== Verdict.filtered)
      .map((row) => Buffer.from(part.original(row).raw)),
  );
  if (messages.length === 0) throw new PenstockError('The topic has no message to sample.');
  const isAvro = 'schema' in stated.format || 'schema_registry_url' in stated.format;
  if (!isAvro && messages[0][0] === 0)
    throw new PenstockError(
      'The messages start with a zero byte, as Avro from a registry does. State SCHEMA_REGISTRY_URL=….',
    );
  const head = { bytes: Buffer.concat(messages.flatMap((message) => [message, LINE_END])), isWhole: true };
  return settle(
    { source },
    stated.formatName ?? (isAvro ? 'avro' : formatOfHead(messages[0])),
    head,
    stated.format,
    sampler,
  );
}

async function settle(
  place: Omit<Subject, 'format'>,
  name: string,
  { bytes, isWhole }: Head,
  stated: JsonObject,
  sampler: Sampler,
): Promise<Examined> {
  const subject = { ...place, format: { name, options: stated } };
  const { format, formatOptions } = await sampler.plan(subject);
  if (!format.survey && !format.container && format !== findFormat('json'))
    throw new PenstockError(
      `${name.toUpperCase()} records do not show their fields, so their pipeline must be written out`,
    );
  const mayHaveHeader = place.file !== undefined && !('header' in stated || 'headers' in stated);
  const survey = await format.survey?.(bytes, isWhole, formatOptions, mayHaveHeader);
  if (survey?.names.some((each) => each.includes('\ufffd')))
    throw new PenstockError('its header is not UTF-8. State its character set, as in CHARSET_NAME=windows-1252');
  return { ...subject, format: { name, options: { ...survey?.options, ...stated } }, names: survey?.names };
}

/** The one source and format that read all of these. A file with no fractions shows no decimal comma. */
export function agreed(examined: readonly Examined[]): Pick<Subject, 'source' | 'format'> {
  const [first] = examined;
  const layoutOf = ({ source, format }: Examined): string =>
    JSON.stringify([source, withOptions(format, { decimal_separator: undefined })]);
  const other = examined.find((each) => layoutOf(each) !== layoutOf(first));
  if (other)
    throw new PenstockError(
      `${first.file?.name} and ${other.file?.name} differ in format, compression or layout. Choose with a glob, or state the option that reads both.`,
    );
  const { source, format } = examined.find(({ format }) => format.options.decimal_separator) ?? first;
  return { source, format };
}
