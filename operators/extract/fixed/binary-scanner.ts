import { type Field, selectorText } from '../../../src/core/field.ts';
import type { Records, Scanner, ScanResult } from '../../../src/core/format.ts';
import type { Json } from '../../../src/core/json.ts';
import type { MessageScanner, Messages } from '../../../src/core/message.ts';
import { plural } from '../../../src/core/names.ts';
import { Input } from '../columns/input.ts';
import { RecordTable } from '../columns/record-table.ts';
import { overrun, type ScanEnd } from '../columns/text-scanner.ts';
import { createFieldReader, type FieldReader } from './binary-fields.ts';
import type { BinaryOptions } from './options.ts';

/** The state after a file's last record was found short. What follows that would be out of step. */
const CUT_SHORT = 'cut short';

const input = new Input();

/** Reads `FORMAT binary`: records of one length, with nothing between them. */
export class BinaryScanner implements Scanner, MessageScanner {
  private readonly length: number;
  private readonly fields: readonly Field[];
  private readonly table: RecordTable;
  private readonly readers: readonly FieldReader[];

  /** `points` has the code point of each byte, where the text is not UTF-8. */
  constructor(options: BinaryOptions, fields: readonly Field[], points?: Uint8Array) {
    this.length = options.record_length;
    this.fields = fields;
    this.table = new RecordTable(fields);
    this.readers = fields.map((field, index) => createFieldReader(field, this.table.columns[index], options, points));
  }

  get capacity(): number {
    return this.table.capacity;
  }

  scan(bytes: Uint8Array<ArrayBuffer>, state: Json | undefined, final: boolean): ScanResult {
    input.adopt(bytes);
    const end = state === CUT_SHORT && bytes.length > 0 ? overrun(state, 1) : this.scanRecords(state, final);
    return { ...end, records: this.table.pack() };
  }

  scanMessages({ bytes, count, starts, ends, tombstones }: Messages): Records {
    input.adopt(bytes);
    for (let row = 0; row < count; row++) {
      if (tombstones[row] === 0) this.read(starts[row], ends[row], 0);
      else this.table.addFiltered(starts[row], ends[row], 0);
    }
    return this.table.pack();
  }

  private scanRecords(state: Json | undefined, final: boolean): ScanEnd {
    const { table, length } = this;
    for (let start = 0; start < input.length; start += length) {
      const lines = table.count;
      const isShort = start + length > input.length;
      if (lines === table.capacity) return { consumed: start, lines, state, stop: 'full' };
      if (isShort && !final) return { consumed: start, lines, state, stop: 'pending' };
      this.read(start, Math.min(start + length, input.length), lines);
    }
    const next = input.length % length === 0 ? state : CUT_SHORT;
    return { consumed: input.length, lines: table.count, state: next, stop: 'end' };
  }

  private read(start: number, end: number, line: number): void {
    const { table, length } = this;
    const refusal =
      end - start === length
        ? this.readFields(start)
        : `the record has ${plural(end - start, 'byte')}, and RECORD_LENGTH is ${length}`;
    if (refusal === undefined) table.add(start, end, line);
    else table.addRejected(start, end, line, refusal);
  }

  /** Says what is wrong with the record, if anything. */
  private readFields(start: number): string | undefined {
    const { readers, table } = this;
    for (let index = 0; index < readers.length; index++) {
      if (!readers[index](input, start, table.count))
        return `${selectorText(this.fields[index].path)} is not valid UTF-8. State its CHARSET_NAME, or its type in FIELD_TYPES`;
    }
    return undefined;
  }
}
