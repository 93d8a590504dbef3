import { PenstockError } from '../../../src/core/errors.ts';
import { withConfig } from '../config.ts';
import { type DestinationOptions, destinationOptions } from '../destination-options.ts';
import { jsonFormat } from '../encode/json.ts';
import type { RowFormat } from '../encode/row-format.ts';
import { type Compressor, loadCompressor } from '../records/compressors.ts';
import { type ClientSettings, clientSettingsOf, TOPIC_NAME } from '../settings.ts';

/** A destination's options, checked and in the form that they are used in. */
export interface ProducerSettings extends ClientSettings {
  readonly format: RowFormat;
  readonly compressor: Compressor | undefined;
  readonly stateTopic: string;
  readonly rejectsTopic: string;
  readonly timeoutMs: number;
}

export async function producerSettingsOf(given: DestinationOptions, directory: string): Promise<ProducerSettings> {
  const options = withConfig(given, destinationOptions);
  const { state_topic: stateTopic, rejects_topic: rejectsTopic, compression_type: compression = 'none' } = options;
  const wrong = [stateTopic, rejectsTopic].find((name) => !TOPIC_NAME.test(name));
  if (wrong !== undefined) throw new PenstockError(`'${wrong}' is not a topic's name.`);
  if (stateTopic === rejectsTopic) throw new PenstockError('Rejected records cannot go to the STATE_TOPIC.');
  return {
    ...(await clientSettingsOf(options, directory)),
    format: await formatOf(options),
    compressor: compression === 'none' ? undefined : await loadCompressor(compression),
    stateTopic,
    rejectsTopic,
    timeoutMs: options.transaction_timeout_seconds * 1000,
  };
}

async function formatOf(options: DestinationOptions): Promise<RowFormat> {
  if (options.format === 'json') {
    const unused = Object.keys(options).find((name) => name.startsWith('schema_'));
    if (unused) throw new PenstockError(`${unused.toUpperCase()} needs FORMAT = 'avro'.`);
    return jsonFormat;
  }
  const { schema_registry_url: url = '' } = options;
  if (!URL.canParse(url) || !/^https?:/i.test(url))
    throw new PenstockError("FORMAT = 'avro' needs an http or https URL in SCHEMA_REGISTRY_URL.");
  const { avroFormat } = await import('../encode/avro.ts');
  return avroFormat(options);
}
