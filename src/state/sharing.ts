// A ledger has a checkpoint for every file, and much in them is said twice. These put one copy in the place of equal ones.
import type { Json } from '../core/json.ts';
import type { Horizon, StreamNote } from '../core/stream.ts';

const MOST_FORMATS = 256;

const formats = new Map<string, Json>();

/** What was detected in one file, such as its header, is mostly what was detected in the last. */
export function shareFormat({ place }: Horizon): void {
  if (place.format === undefined) return;
  const text = JSON.stringify(place.format);
  if (formats.has(text)) Object.assign(place, { format: formats.get(text) });
  else {
    if (formats.size === MOST_FORMATS) formats.clear();
    formats.set(text, place.format);
  }
}

/** A note and a horizon that were read from different stores both have a file's name, identity and version. */
export function shareTexts(note: StreamNote, horizon: Horizon): void {
  const known: unknown[] = [horizon.name, ...Object.values(horizon.place.source ?? {})];
  for (const holder of [note, note.detail ?? {}] as Record<string, unknown>[])
    for (const key in holder) {
      const index = typeof holder[key] === 'string' ? known.indexOf(holder[key]) : -1;
      if (index < 0) known.push(holder[key]);
      else holder[key] = known[index];
    }
}
