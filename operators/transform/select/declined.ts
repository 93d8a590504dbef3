import { TEXT } from '../../../src/core/column-type.ts';
import type { Span } from '../../../src/core/part.ts';
import type { SqlEngine } from '../../../src/core/sql-engine.ts';
import { bytesAt, TextVector } from '../../../src/core/text-vector.ts';
import { bufferOf, type Vector, widthOf } from '../../../src/core/vector.ts';
import type { Conversion } from '../convert/sql.ts';
import type { Input } from './plan.ts';

/** For each row of a batch, the strict conversion of what a fast reader declined. Both are NULL in other rows. */
export interface Converted {
  readonly values: Vector;
  readonly faults: Vector;
}

/** What one text converts to. It has neither if it is blank. */
interface Outcome {
  value?: Uint8Array;
  fault?: Uint8Array;
}

/** Outcomes are kept for later batches while their texts are no longer than this together. */
const KEPT_BYTES = 64 * 1024;

/**
 * Converts an input's declined texts in a query of their own, each distinct one once. The conversion's SQL is slow to
 * plan, and slow to start on each chunk, so a few bad values must not bring it into the queries of the whole batch.
 */
export class Declined {
  private readonly type: Input['type'];
  private readonly convert: (text: string) => Conversion;
  /** By the text's bytes, as Latin-1. */
  private known = new Map<string, Outcome>();
  private knownBytes = 0;

  constructor(type: Input['type'], convert: (text: string) => Conversion) {
    this.type = type;
    this.convert = convert;
  }

  /** `field` is the input's index in the parts' records. */
  async convertIn(engine: SqlEngine, spans: readonly Span[], field: number): Promise<Converted> {
    const fresh = new Map<string, Outcome>();
    const rows: number[] = [];
    const outcomes: Outcome[] = [];
    let rowCount = 0;
    for (const { part, from, to } of spans) {
      const texts = part.records.fields[field]?.declined;
      for (let row = from; texts && row < to; row++) {
        if (texts.nulls?.[row]) continue;
        const text = bufferOf(bytesAt(texts, row)).toString('latin1');
        let outcome = this.known.get(text) ?? fresh.get(text);
        if (!outcome) {
          outcome = { value: undefined, fault: undefined };
          fresh.set(text, outcome);
        }
        rows.push(rowCount + row - from);
        outcomes.push(outcome);
      }
      rowCount += to - from;
    }
    if (fresh.size > 0) await this.learn(engine, fresh);
    return scatter(rows, outcomes, rowCount, widthOf(this.type));
  }

  private async learn(engine: SqlEngine, fresh: ReadonlyMap<string, Outcome>): Promise<void> {
    const outcomes = [...fresh.values()];
    const texts = new TextVector(outcomes.length);
    let count = 0;
    let bytes = 0;
    for (const text of fresh.keys()) {
      texts.set(count++, Buffer.from(text, 'latin1'), 0, text.length);
      bytes += text.length;
    }
    const vector = texts.finish();
    const staged = await engine.stage([{ name: 'text', storage: TEXT, values: () => [vector, 0] }], [0, count]);
    const { value, fault = 'NULL' } = this.convert('"text"');
    const width = widthOf(this.type);
    let done = 0;
    await engine
      .readVectors(
        `SELECT CAST(${value} AS ${this.type.sql}), CAST(${fault} AS VARCHAR) FROM ${staged.relation}`,
        ([values, faults], size) => {
          for (let row = 0; row < size; row++) {
            const outcome = outcomes[done++];
            if (!values.nulls?.[row]) outcome.value = values.data.subarray(row * width, (row + 1) * width);
            if (!faults.nulls?.[row]) outcome.fault = bytesAt(faults, row);
          }
        },
      )
      .finally(() => staged.release());
    if (bytes > KEPT_BYTES) return;
    if (this.knownBytes + bytes > KEPT_BYTES) [this.known, this.knownBytes] = [new Map(), 0];
    for (const [text, outcome] of fresh) this.known.set(text, outcome);
    this.knownBytes += bytes;
  }
}

function scatter(rows: readonly number[], outcomes: readonly Outcome[], rowCount: number, width: number): Converted {
  const data = new Uint8Array(rowCount * width);
  const nulls = new Uint8Array(rowCount).fill(1);
  const faults = new TextVector(rowCount);
  rows.forEach((row, index) => {
    const { value, fault } = outcomes[index];
    if (fault) faults.set(row, fault, 0, fault.length);
    if (!value) return;
    data.set(value, row * width);
    nulls[row] = 0;
  });
  return { values: { data, nulls }, faults: faults.finish() };
}
