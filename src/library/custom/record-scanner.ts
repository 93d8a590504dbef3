import { RowWriter } from '../../../operators/transform/user/row-writer.ts';
import { messageOf } from '../../core/errors.ts';
import type { Field } from '../../core/field.ts';
import { MAX_RECORD_BYTES, type Records, type Scanner, type ScanResult, TOO_LONG } from '../../core/format.ts';
import type { MessageScanner, Messages } from '../../core/message.ts';
import type { RecordFormat } from '../api/contracts.ts';

const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;

/** Finds and decodes records with a program's own functions. */
export class RecordScanner implements Scanner, MessageScanner {
  readonly capacity: number;
  private readonly own: RecordFormat;
  private readonly writer: RowWriter;

  constructor(own: RecordFormat, fields: readonly Field[]) {
    this.own = own;
    this.writer = new RowWriter(fields, false);
    this.capacity = this.writer.table.capacity;
  }

  scan(bytes: Uint8Array, _: unknown, final: boolean): ScanResult {
    const { table } = this.writer;
    let at = 0;
    const ended = (stop: ScanResult['stop'], message?: string): ScanResult => {
      const records = this.writer.pack();
      const problem = message === undefined ? undefined : { status: 'FAILED' as const, message, line: records.count };
      return { records, consumed: at, lines: records.count, state: undefined, stop, problem };
    };
    while (at < bytes.length) {
      if (table.count === this.capacity) return ended('full');
      let length: number | undefined;
      try {
        length = this.frame(bytes.subarray(at), final);
      } catch (error) {
        return ended('end', `frame threw: ${messageOf(error)}`);
      }
      if ((length ?? bytes.length - at) > MAX_RECORD_BYTES) return ended('end', TOO_LONG);
      const end = at + (length ?? Number.POSITIVE_INFINITY);
      if (end > bytes.length && !final) return ended('pending');
      if (end > bytes.length) table.addRejected(at, bytes.length, table.count, 'the file ends inside this record');
      else this.decode(bytes, at, this.own.frame ? end : lineEnd(bytes, at, end));
      at = Math.min(end, bytes.length);
    }
    return ended('end');
  }

  scanMessages({ bytes, count, starts, ends, tombstones }: Messages): Records {
    const { table } = this.writer;
    for (let row = 0; row < count; row++) {
      if (tombstones[row]) table.addFiltered(starts[row], ends[row], row);
      else this.decode(bytes, starts[row], ends[row]);
    }
    return this.writer.pack();
  }

  private frame(bytes: Uint8Array, final: boolean): number | undefined {
    if (!this.own.frame) return bytes.indexOf(LINE_FEED) + 1 || (final ? bytes.length : undefined);
    const length = this.own.frame(bytes);
    if (length === undefined || (Number.isInteger(length) && length > 0)) return length;
    throw new Error(`${length} is not the length of a record`);
  }

  private decode(bytes: Uint8Array, start: number, end: number): void {
    const { table } = this.writer;
    let refusal: string | undefined;
    try {
      const record = this.own.decode(bytes.subarray(start, end));
      if (record === undefined) {
        table.addFiltered(start, end, table.count);
        return;
      }
      refusal = this.writer.write(record, 0)?.message;
    } catch (error) {
      refusal = `decode threw: ${messageOf(error)}`;
    }
    if (refusal === undefined) table.add(start, end, table.count);
    else table.addRejected(start, end, table.count, refusal);
  }
}

function lineEnd(bytes: Uint8Array, start: number, end: number): number {
  if (bytes[end - 1] !== LINE_FEED) return end;
  return end - start > 1 && bytes[end - 2] === CARRIAGE_RETURN ? end - 2 : end - 1;
}
