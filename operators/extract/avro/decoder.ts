import { concatenate, recycle } from '../../../src/core/buffers.ts';
import type { Decoded, GroupData } from '../../../src/core/container.ts';
import { messageOf, UnreadableFile } from '../../../src/core/errors.ts';
import type { Field } from '../../../src/core/field.ts';
import type { Json } from '../../../src/core/json.ts';
import { bufferOf } from '../../../src/core/vector.ts';
import { type Block, damaged, type GroupDetail, LEFT_OVER, unpackBlocks } from './blocks.ts';
import { codecLoader } from './codecs.ts';
import { Cursor, Malformed } from './cursor.ts';
import type { AvroOptions } from './options.ts';
import { RecordReader, type Writer } from './record-reader.ts';
import { skip } from './skip.ts';

/** A step ends once it has read this much, or made four times as much text. */
const STEP_BYTES = 4 * 1024 * 1024;
const KEPT_SCHEMAS = 32;

/** How far a block has been read. Offsets are in the bytes of its run. */
interface Progress {
  at: number;
  rowsLeft: number;
  readonly end: number;
}

/** Decodes groups of blocks. The table is empty whenever it gives a step, so the steps of several may be taken in turns. */
export class AvroDecoder {
  private readonly reader: RecordReader;
  /** By the schema's text, the oldest first. */
  private readonly writers = new Map<string, Writer>();

  constructor(options: AvroOptions, fields: readonly Field[]) {
    this.reader = new RecordReader(options, fields);
  }

  async *decode({ bytes, detail }: GroupData): AsyncGenerator<Decoded, void> {
    const { schema, codec, start } = detail as GroupDetail;
    const writer = this.writerOf(schema);
    let run: Block[] = [];
    let size = 0;
    for (const block of unpackBlocks(bufferOf(bytes), start, await codecLoader(codec)())) {
      if (run.length > 0 && size + block.bytes.length > STEP_BYTES) {
        yield* this.decodeRun(run, writer, { schema });
        [run, size] = [[], 0];
      }
      run.push(block);
      size += block.bytes.length;
    }
    if (run.length > 0) yield* this.decodeRun(run, writer, { schema }, bytes.buffer);
  }

  private writerOf(schema: string): Writer {
    const { writers } = this;
    try {
      if (!writers.has(schema)) writers.set(schema, this.reader.writerOf([schema]));
    } catch (error) {
      throw new UnreadableFile(`the file's schema is not an Avro schema: ${messageOf(error).slice(0, 200)}`);
    }
    if (writers.size > KEPT_SCHEMAS) writers.delete(writers.keys().next().value as string);
    return writers.get(schema) as Writer;
  }

  /** `spent` is a buffer that is not needed once the blocks are copied. */
  private *decodeRun(
    blocks: readonly Block[],
    writer: Writer,
    context: Json,
    spent?: ArrayBuffer,
  ): Generator<Decoded, void> {
    const { reader } = this;
    const lengths = blocks.map((block) => block.bytes.length);
    const bytes = concatenate(blocks.map((block) => block.bytes));
    if (spent) recycle([spent]);
    let stepStart = 0;
    let blockStart = 0;
    const stepOf = (originals: Uint8Array<ArrayBuffer>): Decoded => {
      const { count, verdicts, rejections, fields, unselected, starts, ends } = reader.pack();
      return {
        records: { count, verdicts, rejections, fields, unselected },
        originals: { bytes: originals, starts, ends, context },
      };
    };

    reader.open(bytes);
    for (const [index, block] of blocks.entries()) {
      const progress = { at: blockStart, rowsLeft: block.rows, end: blockStart + lengths[index] };
      try {
        this.readRows(writer, progress, stepStart);
        // No record of a damaged block is given, so one that is given in parts is first checked to its end.
        checkRest(writer, bytes, progress);
        while (progress.rowsLeft > 0) {
          yield stepOf(concatenate([bytes.subarray(stepStart, progress.at)]));
          stepStart = progress.at;
          reader.open(bytes);
          this.readRows(writer, progress, stepStart);
        }
      } catch (error) {
        reader.pack();
        throw error instanceof Malformed ? damaged(block.start, error.message) : error;
      }
      blockStart = progress.end;
    }
    const last = stepOf(stepStart === 0 ? bytes : concatenate([bytes.subarray(stepStart)]));
    if (stepStart > 0) recycle([bytes.buffer]);
    yield last;
  }

  /** Reads to the end of the block or of the step. */
  private readRows(writer: Writer, progress: Progress, stepStart: number): void {
    const { reader } = this;
    const { table, values } = reader;
    let { at, rowsLeft } = progress;
    while (rowsLeft > 0 && table.count < reader.capacity && at - stepStart + values.written / 4 <= STEP_BYTES) {
      const end = reader.read(writer, at, progress.end);
      reader.add(at - stepStart, end - stepStart);
      at = end;
      rowsLeft--;
    }
    progress.at = at;
    progress.rowsLeft = rowsLeft;
  }
}

function checkRest({ schema }: Writer, bytes: Buffer, { at, rowsLeft, end }: Progress): void {
  const cursor = new Cursor(bytes, at, end);
  for (let row = 0; row < rowsLeft; row++) skip(schema, cursor);
  if (cursor.at !== end) throw new Malformed(LEFT_OVER);
}
