import type { TypeOfKind } from '../../../src/core/column-type.ts';
import { type Vector, widthOf } from '../../../src/core/vector.ts';

const TWO_TO_32 = 2 ** 32;

const viewOf = ({ data }: Vector): DataView => new DataView(data.buffer, data.byteOffset, data.length);

function hugeAt(view: DataView, at: number, signed: boolean): bigint {
  const high = signed ? view.getBigInt64(at + 8, true) : view.getBigUint64(at + 8, true);
  return (high << 64n) + view.getBigUint64(at, true);
}

export function hugeIntegersOf(vector: Vector, signed: boolean, count: number): bigint[] {
  const view = viewOf(vector);
  return Array.from({ length: count }, (_, row) => hugeAt(view, row * 16, signed));
}

/** A bigint only where a number would not be exact. */
function unscaledAt(view: DataView, at: number, width: number): number | bigint {
  if (width === 2) return view.getInt16(at, true);
  if (width === 4) return view.getInt32(at, true);
  if (width === 16) return hugeAt(view, at, true);
  const value = view.getInt32(at + 4, true) * TWO_TO_32 + view.getUint32(at, true);
  return Number.isSafeInteger(value) ? value : view.getBigInt64(at, true);
}

/** Decimals as text, with every digit of their scale. */
export function decimalsOf(vector: Vector, type: TypeOfKind<'decimal'>, count: number): string[] {
  const { scale } = type;
  const [view, width] = [viewOf(vector), widthOf(type)];
  const texts = new Array<string>(count);
  for (let row = 0; row < count; row++) {
    const unscaled = vector.nulls?.[row] ? 0 : unscaledAt(view, row * width, width);
    const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
    const point = digits.length - scale;
    const text = scale === 0 ? digits : `${digits.slice(0, point)}.${digits.slice(point)}`;
    texts[row] = unscaled < 0 ? `-${text}` : text;
  }
  return texts;
}
