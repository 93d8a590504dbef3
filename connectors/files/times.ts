import { PenstockError } from '../../src/core/errors.ts';

const UNITS = ['yyyy', 'MM', 'dd', 'HH', 'mm', 'ss'];
const UNIT = new RegExp(UNITS.join('|'), 'g');
/** Letters are units only where the whole word is, so the `mm` of `summary` stands for itself. */
const WORD_OF_UNITS = new RegExp(`(?<![a-zA-Z])(?:${UNIT.source}|[TZ])+(?![a-zA-Z])`, 'g');
const BOUND = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(\.\d+)?)?)? ?(?:Z|([+-])(\d\d)(?::?([0-5]\d))?)?$/;

/** Milliseconds since 1970 for digits in the order of `UNITS`, unless there is no such time. */
function timeOf(digits: readonly (string | undefined)[]): number | undefined {
  const [year, month = '01', day = '01', hour = '00', minute = '00', second = '00'] = digits;
  const text = `${year}-${month}-${day}T${hour}:${minute}:${second}.000Z`;
  const time = new Date(text);
  return time.toJSON() === text ? time.getTime() : undefined;
}

export function parseBound(option: string, text: string): number {
  const [, ...parts] = BOUND.exec(text) ?? [];
  const [fraction = '0', sign, hours = '0', minutes = '0'] = parts.slice(UNITS.length);
  const time = timeOf(parts);
  if (time === undefined)
    throw new PenstockError(
      `${option.toUpperCase()} takes a time such as '2024-01-31' or '2024-01-31 18:00:00+01:00'.`,
    );
  return time + Number(fraction) * 1000 - (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** Gives a function that finds the first time in a path that is written in `format`. */
export function pathTimeReader(format: string): (path: string) => number | undefined {
  const units: string[] = [];
  const source = format.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(WORD_OF_UNITS, (word) =>
    word.replace(UNIT, (unit) => {
      units.push(unit);
      return `(\\d{${unit.length}})`;
    }),
  );
  if (
    units.length === 0 ||
    units.length > UNITS.length ||
    !UNITS.slice(0, units.length).every((unit) => units.includes(unit))
  ) {
    throw new PenstockError(
      'PATH_TIMESTAMP_FORMAT needs yyyy, and may have MM, dd, HH, mm and ss, each once and only with those before it.',
    );
  }
  const pattern = new RegExp(source.startsWith('(') ? `(?<!\\d)${source}` : source, 'g');
  return (path) => {
    for (const [, ...digits] of path.matchAll(pattern)) {
      const time = timeOf(UNITS.map((unit) => digits[units.indexOf(unit)]));
      if (time !== undefined) return time;
    }
    return undefined;
  };
}
