import { allocate } from '../../../../src/core/buffers.ts';
import { decimalType, TEXT } from '../../../../src/core/column-type.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { Cursor } from '../streams/cursor.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Faults, longsOf, type Values } from './column.ts';
import { MAX_PRECISION } from './decimal-column.ts';
import { Magnitude } from './magnitude.ts';
import { ScalarColumn } from './scalar-column.ts';
import { spelledOut } from './text-values.ts';

const WIDTH = 16;
const LIMIT = 10n ** BigInt(MAX_PRECISION);
const MAX_SCALE = 2 * MAX_PRECISION;

interface Decimal {
  readonly digits: bigint;
  readonly scale: number;
}

/**
 * Hive 0.11 and 0.12 gave a decimal no precision or scale. These get the greatest scale so far in their
 * stripe, or are given as text where 38 digits at that scale do not hold them all.
 */
export class UnscaledDecimalColumn extends ScalarColumn {
  private readonly digits: Cursor;
  private readonly scales: IntegerRuns;
  private scale = 0;

  constructor(layout: ColumnLayout, streams: StripeStreams) {
    // The objects that it makes weigh more than its vector.
    super(layout, streams, 4 * WIDTH);
    this.digits = streams.cursor(layout, StreamKind.data);
    this.scales = streams.integers(layout, StreamKind.secondary, 'int');
  }

  protected decode(count: number, rows: number): Values {
    const faults: Faults = new Map();
    const decimals = this.readDecimals(count, faults);
    const scale = decimals.reduce((greatest, decimal) => Math.max(greatest, decimal.scale), this.scale);
    const scaled = decimals.map((decimal) => decimal.digits * 10n ** BigInt(scale - decimal.scale));
    if (scale > MAX_PRECISION || scaled.some((value) => value >= LIMIT || value <= -LIMIT)) {
      return { type: TEXT, vector: spelledOut(decimals.map(spell), rows), faults };
    }
    this.scale = scale;
    const data = allocate(rows * WIDTH);
    const halves = longsOf(data);
    for (const [index, value] of scaled.entries()) {
      halves[index * 2] = value;
      halves[index * 2 + 1] = value >> 64n;
    }
    return { type: decimalType(MAX_PRECISION, scale), vector: { data }, faults };
  }

  private readDecimals(count: number, faults: Faults): Decimal[] {
    const scales = this.scales.take(count);
    const magnitude = new Magnitude();
    return Array.from({ length: count }, (_, index) => {
      this.digits.startRun();
      magnitude.read(this.digits);
      this.digits.finishRun();
      const scale = scales[index];
      if (Math.abs(scale) <= MAX_SCALE) return { digits: magnitude.toBigInt(), scale };
      faults.set(index, `is a decimal with a scale of ${scale}`);
      return { digits: 0n, scale: 0 };
    });
  }
}

function spell({ digits, scale }: Decimal): string {
  if (scale <= 0) return String(digits * 10n ** BigInt(-scale));
  const unsigned = String(digits < 0n ? -digits : digits).padStart(scale + 1, '0');
  return `${digits < 0n ? '-' : ''}${unsigned.slice(0, -scale)}.${unsigned.slice(-scale)}`;
}
