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

/**
 * The lengths of a type after a member is added, dropped or renamed, which may move the others.
 * `added` are those of the new member's own type.
 */
export function carriedLengths(before: ColumnType, after: ColumnType, added?: TextLengths): TextLengths | undefined {
  const within = (old: ColumnType | undefined, part: ColumnType, positions: readonly number[]): TextLengths[] => {
    const earlier = old ?? withLengths(part, added);
    if (earlier.kind === 'text')
      return earlier.maxLength === undefined ? [] : [lengthAt(positions, String(earlier.maxLength))];
    if (earlier.kind === 'list' && part.kind === 'list') return within(earlier.element, part.element, positions);
    if (earlier.kind === 'map' && part.kind === 'map')
      return [
        ...within(earlier.key, part.key, [...positions, 1]),
        ...within(earlier.value, part.value, [...positions, 2]),
      ];
    if (earlier.kind !== 'struct' || part.kind !== 'struct') return [];
    const { fields } = earlier;
    return part.fields.flatMap(({ name, type }, index) => {
      const same = fields.length === part.fields.length ? fields[index] : fields.find((field) => field.name === name);
      return within(same?.type, type, [...positions, index + 1]);
    });
  };
  return within(before, after, []).join(', ') || undefined;
}
