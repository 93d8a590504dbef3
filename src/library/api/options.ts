import type { JsonObject } from '../../core/json.ts';

// The build declares these afresh from the schemas, with each option and its description: see packaging/option-types.ts.

export type FilesystemOptions = JsonObject;
export type S3Options = JsonObject;
export type KafkaOptions = JsonObject;
export type DelimitedOptions = JsonObject;
export type JsonOptions = JsonObject;
export type FixedOptions = JsonObject;
export type BinaryOptions = JsonObject;
export type AvroOptions = JsonObject;
export type ParquetOptions = JsonObject;
export type OrcOptions = JsonObject;
