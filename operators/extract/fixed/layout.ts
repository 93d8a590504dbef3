import { isNested } from '../../../src/core/column-type.ts';
import { type Field, type Path, selectorText } from '../../../src/core/field.ts';
import { plural } from '../../../src/core/names.ts';
import { TEXT_OPTION_NAMES, type TextOptions } from './options.ts';

/** Where each field starts, and then where the last ends. */
export function offsetsOf(widths: readonly number[] = []): number[] {
  const offsets = [0];
  for (const width of widths) offsets.push(offsets[offsets.length - 1] + width);
  return offsets;
}

/** The place in WIDTHS of the field that a path selects, or -1 for the whole record. */
export function indexOf([step]: Path): number {
  return step?.kind === 'index' ? step.index - 1 : -1;
}

export function checkField({ path, type }: Field, { widths }: TextOptions): string | undefined {
  const selector = selectorText(path);
  if (isNested(type))
    return `${selector} cannot be read as ${type.sql}. Split it with a function such as string_split.`;
  if (path.length === 0) return undefined;
  if (path.length > 1 || path[0].kind !== 'index')
    return `These fields have no names or parts, so ${selector} selects nothing. Use $0, or $1 onwards with WIDTHS.`;
  if (!widths) return `${selector} needs the WIDTHS option. Without it, cut $0 with SUBSTRING.`;
  return indexOf(path) < widths.length
    ? undefined
    : `WIDTHS has ${plural(widths.length, 'field')}, so there is no ${selector}.`;
}

export function checkTextOptions(options: TextOptions): string | undefined {
  const { widths, padding_character: padding = ' ' } = options;
  const idle = widths ? undefined : TEXT_OPTION_NAMES.find((name) => name in options);
  if (idle)
    return `${idle.toUpperCase()} is for the fields of WIDTHS. $0 is the record as it is: use TRIM on its pieces.`;
  if (padding > '~') return 'PADDING_CHARACTER must be ASCII.';
  return /[\d.-]/.test(padding)
    ? `Trimming ${padding} would change numbers, so it cannot be PADDING_CHARACTER. Leading zeros need no option.`
    : undefined;
}
