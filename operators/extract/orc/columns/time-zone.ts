import { UnreadableFile } from '../../../../src/core/errors.ts';
import { SECONDS_PER_DAY } from '../../columns/calendar.ts';

/** Gives the seconds that a zone's clocks are ahead of UTC, at some seconds since 1970. */
export interface TimeZone {
  offsetAt(seconds: number): number;
}

const OFFSET = /^(?:Etc\/(?=\D+$))?(?:GMT|UTC|UT|Z)?(?:([+-])(\d\d?)(?::?(\d\d))?(?::(\d\d))?)?$/;
const CACHED_DAYS = 2 ** 15;
const MAX_CACHED_ZONES = 16;
const START_OF_1900 = Date.UTC(1900, 0) / 1000;
/** Two days on which a zone keeps its latest rules. One is outside summer time. */
const LATE_DAYS = [Date.UTC(2100, 0) / 1000, Date.UTC(2100, 6) / 1000];

class FixedZone implements TimeZone {
  constructor(private readonly offset: number) {}

  offsetAt(): number {
    return this.offset;
  }
}

export const UTC: TimeZone = new FixedZone(0);

/** Asking Intl takes microseconds, so what it says of a day is kept: the offsets at its ends, and when they change. */
class NamedZone implements TimeZone {
  private readonly days = new Int32Array(CACHED_DAYS).fill(2 ** 31 - 1);
  private readonly before = new Int32Array(CACHED_DAYS);
  private readonly after = new Int32Array(CACHED_DAYS);
  private readonly changes = new Float64Array(CACHED_DAYS);

  constructor(
    private readonly format: Intl.DateTimeFormat,
    private readonly isFromJava: boolean,
  ) {}

  offsetAt(seconds: number): number {
    const day = Math.floor(seconds / SECONDS_PER_DAY) | 0;
    const entry = day & (CACHED_DAYS - 1);
    if (this.days[entry] !== day) this.learn(day, entry);
    return seconds < this.changes[entry] ? this.before[entry] : this.after[entry];
  }

  private learn(day: number, entry: number): void {
    let early = day * SECONDS_PER_DAY;
    let late = early + SECONDS_PER_DAY - 1;
    const before = this.lookUp(early);
    const after = this.lookUp(late);
    while (before !== after && late - early > 1) {
      const middle = Math.floor((early + late) / 2);
      if (this.lookUp(middle) === before) early = middle;
      else late = middle;
    }
    this.days[entry] = day;
    this.before[entry] = before;
    this.after[entry] = after;
    this.changes[entry] = late;
  }

  private lookUp(seconds: number): number {
    // java.util.TimeZone has no history before 1900, and uses the zone's present standard time there.
    if (this.isFromJava && seconds < START_OF_1900) return Math.min(...LATE_DAYS.map((day) => this.lookUp(day)));
    const text = this.format.format(seconds * 1000);
    return parseOffset(text.slice(text.indexOf('GMT'))) as number;
  }
}

function parseOffset(text: string): number | undefined {
  const match = OFFSET.exec(text);
  if (!match) return undefined;
  const [, sign, hours = 0, minutes = 0, seconds = 0] = match;
  const size = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return sign === '-' ? 0 - size : size;
}

const zones = new Map<string, TimeZone>();

/** The zone that a stripe's writer was in. Files from before Hive 1.2 name none, and are taken as UTC. */
export function writerZone(name: string, isFromJava: boolean): TimeZone {
  const offset = parseOffset(name);
  if (offset !== undefined) return new FixedZone(offset);
  const key = `${isFromJava} ${name}`;
  const zone = zones.get(key) ?? new NamedZone(offsetFormat(name), isFromJava);
  if (zones.size === MAX_CACHED_ZONES) zones.clear();
  zones.set(key, zone);
  return zone;
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset', weekday: 'narrow' });
  } catch {
    throw new UnreadableFile(
      `the file's timestamps are in an unknown time zone, ${JSON.stringify(timeZone.slice(0, 60))}`,
    );
  }
}
