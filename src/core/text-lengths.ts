import type { ColumnType } from './column-type.ts';

/**
 * The lengths that a type declares for its text, which DuckDB forgets: `VARCHAR(3)`, or `1 VARCHAR(2), 2.1 VARCHAR(3)`.
 * The numbers before each are positions in structs and maps, from 1. A list has its elements' lengths.
 */
export type TextLengths = string;

export const lengthAt = (positions: readonly number[], length: string): TextLengths =>
  `${positions.join('.')} VARCHAR(${Number(length)})`.trimStart();

export function withLengths(type: ColumnType, lengths: TextLengths | undefined): ColumnType {
  if (lengths === undefined) return type;
  const found = lengths.matchAll(/(?:([\d.]+) )?VARCHAR\((\d+)\)/g);
  const byPlace = new Map(Array.from(found, ([, place = '', length]) => [place, Number(length)]));
  const limited = (part: ColumnType, positions: readonly number[]): ColumnType => {
    const member = (inner: ColumnType, position: number): ColumnType => limited(inner, [...positions, position]);
    switch (part.kind) {
      case 'text':
        return { ...part, maxLength: byPlace.get(positions.join('.')) };
      case 'list':
        return { ...part, element: limited(part.element, positions) };
      case 'map':
        return { ...part, key: member(part.key, 1), value: member(part.value, 2) };
      case 'struct':
        return {
          ...part,
          fields: part.fields.map(({ name, type }, index) => ({ name, type: member(type, index + 1) })),
        };
      default:
        return part;
    }
  };
  return limited(type, []);
}
