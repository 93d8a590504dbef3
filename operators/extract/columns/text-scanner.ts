import { isUtf8 } from 'node:buffer';
import { refusalOfHead } from '../../../src/codecs/signatures.ts';
import type { Field } from '../../../src/core/field.ts';
import { MAX_RECORD_BYTES, type Records, type Scanner, type ScanResult, TOO_LONG } from '../../../src/core/format.ts';
import type { Json } from '../../../src/core/json.ts';
import type { MessageScanner, Messages } from '../../../src/core/message.ts';
import { Input } from './input.ts';
import { RecordTable } from './record-table.ts';

export type ScanEnd = Omit<ScanResult, 'records'>;

const NOT_UTF8 = 'the record is not valid UTF-8';
/** A byte that is invalid in a file's stated character set arrives as one that is invalid in UTF-8. */
const NOT_IN_CHARSET = `${NOT_UTF8}, or not valid in the character set that CHARSET_NAME states`;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** A thread runs one scan at a time. */
const input = new Input();

/** What the text formats share: UTF-8, the limit on a record's size, and the table of rows. */
export abstract class TextScanner<State extends Json> implements Scanner, MessageScanner {
  protected readonly input = input;
  protected readonly table: RecordTable;
  private isAllUtf8 = true;
  private notText = NOT_UTF8;

  constructor(fields: readonly Field[]) {
    this.table = new RecordTable(fields);
  }

  get capacity(): number {
    return this.table.capacity;
  }

  /** Adds one record for the message that starts at `start` and ends with the input. */
  protected abstract readMessage(start: number, end: number): void;

  /** Scans the input from `start`, which is past any byte order mark. */
  protected abstract scanFrom(start: number, state: State | undefined, final: boolean): ScanEnd;

  /** The names of the fields that the scan just made has passed over. */
  protected takeUnselected(): readonly string[] | undefined {
    return undefined;
  }

  scan(bytes: Uint8Array<ArrayBuffer>, state: Json | undefined, final: boolean): ScanResult {
    input.adopt(bytes);
    this.isAllUtf8 = isUtf8(bytes);
    this.notText = NOT_IN_CHARSET;
    const isStart = state === undefined;
    const refusal = isStart ? refusalOfHead(input.bytes) : undefined;
    const hasMark = isStart && BYTE_ORDER_MARK.equals(input.bytes.subarray(0, BYTE_ORDER_MARK.length));
    if (isStart && !final && bytes.length < BYTE_ORDER_MARK.length && bytes[0] === BYTE_ORDER_MARK[0]) {
      return { consumed: 0, lines: 0, state, stop: 'pending', records: this.table.pack() };
    }
    const end = refusal
      ? failed(refusal)
      : this.scanFrom(hasMark ? BYTE_ORDER_MARK.length : 0, state as State | undefined, final);
    return { ...end, records: this.pack() };
  }

  scanMessages(messages: Messages): Records {
    const { count, starts, ends, tombstones } = messages;
    // Values are read where they lie. Zeros between them stop every reader, and let one call check all their UTF-8.
    const end = zeroGaps(input.adopt(messages.bytes), messages);
    this.isAllUtf8 = isUtf8(input.seal(end).bytes.subarray(0, end));
    this.notText = NOT_UTF8;
    for (let row = 0; row < count; row++) {
      input.length = ends[row];
      if (tombstones[row] === 0) this.readMessage(starts[row], ends[row]);
      else this.table.addFiltered(starts[row], ends[row], 0);
    }
    return this.pack();
  }

  private pack(): Records {
    return { ...this.table.pack(), unselected: this.takeUnselected() };
  }

  /** Adds the record whose fields are in the table's columns. */
  protected accept(start: number, end: number, line: number): void {
    if (end - start > MAX_RECORD_BYTES) this.reject(start, end, line, TOO_LONG);
    else if (this.isAllUtf8 || isUtf8(input.bytes.subarray(start, end))) this.table.add(start, end, line);
    else this.reject(start, end, line, this.notText);
  }

  protected reject(start: number, end: number, line: number, message: string): void {
    this.table.addRejected(start, end, line, message);
  }
}

/** Gives the end of the last value. A gap is a few bytes, so words are written, and the last overlaps the one before. */
function zeroGaps({ bytes, view }: Input, { count, starts, ends }: Messages): number {
  let at = 0;
  for (let row = 0; row < count; at = ends[row++]) {
    const start = starts[row];
    if (start - at >= 4) view.setInt32(start - 4, 0, true);
    else for (; at < start; at++) bytes[at] = 0;
    for (; at < start - 4; at += 4) view.setInt32(at, 0, true);
  }
  return at;
}

/** The end of a scan that cannot read its file at all. */
export function failed(message: string): ScanEnd {
  return { consumed: 0, lines: 0, state: undefined, stop: 'end', problem: { status: 'FAILED', message } };
}

/** The end of a scan that found more of a record that was taken as complete, `lines` back. */
export function overrun(state: Json, lines: number): ScanEnd {
  const message = 'this record was taken as complete when the file fell quiet, and more of it has arrived since';
  return { consumed: 0, lines: 0, state, stop: 'end', problem: { status: 'CHANGED', message, line: -lines } };
}
