// Reads a file and scans it into vectors on one thread, as a worker does, and counts the values of each field.
import { appendFileSync, openSync, readSync } from 'node:fs';
import { delimited } from '../../operators/extract/delimited/format.ts';
import { json } from '../../operators/extract/json/format.ts';
import { allocate, recycle } from '../../src/core/buffers.ts';
import type { Field } from '../../src/core/field.ts';
import type { Scanning } from '../../src/core/format.ts';
import type { Json, JsonObject } from '../../src/core/json.ts';
import { buffersOf } from '../../src/runtime/worker-messages.ts';

export interface ExtractJob {
  readonly format: 'csv' | 'json';
  readonly options: JsonObject;
  readonly fields: readonly Field[];
  /** The index of a field of 32-bit integers with no NULLs, which is summed. */
  readonly summed: number;
}

const SLICE_BYTES = 2 ** 20;

function countZeros(bytes: Uint8Array, count: number): number {
  let zeros = 0;
  for (let row = 0; row < count; row++) zeros += Number(bytes[row] === 0);
  return zeros;
}

function sumOf({ buffer, byteOffset }: Uint8Array, count: number): number {
  const integers = new Int32Array(buffer, byteOffset, count);
  let sum = 0;
  for (let row = 0; row < count; row++) sum += integers[row];
  return sum;
}

async function extract(path: string, { format: name, options, fields, summed }: ExtractJob): Promise<void> {
  const format = { csv: delimited, json }[name];
  const defaults = Object.entries(format.options.properties).map(([key, schema]) => [key, schema.default]);
  const scanning = format.scanning as unknown as Scanning;
  const scanner = await scanning.createScanner({ ...Object.fromEntries(defaults), ...options }, fields);
  const file = openSync(path, 'r');
  const counts = fields.map(() => 0);
  let sum = 0;
  let state: Json | undefined;
  for (let position = 0, isDone = false; !isDone; ) {
    const room = allocate(SLICE_BYTES);
    const bytes = room.subarray(0, readSync(file, room, 0, SLICE_BYTES, position));
    const isFinal = bytes.length < SLICE_BYTES;
    const result = scanner.scan(bytes, state, isFinal);
    if (result.problem) throw new Error(result.problem.message);
    const { count, fields: vectors } = result.records;
    for (const [index, { values }] of vectors.entries())
      counts[index] += values.nulls ? countZeros(values.nulls, count) : count;
    sum += sumOf(vectors[summed].values.data, count);
    position += result.consumed;
    state = result.state;
    isDone = isFinal && result.stop !== 'full';
    recycle(buffersOf({ ...result, bytes }));
  }
  appendFileSync(process.env.BENCH_REPORT as string, `${JSON.stringify({ counts: { ...counts, sum } })}\n`);
}

void extract(process.argv[2], JSON.parse(process.argv[3]));
