import { grouped } from '../core/names.ts';
import type { Progress } from '../engine/protocol.ts';

const RATE_WINDOW_MS = 5000;

function duration(seconds: number): string {
  const rounded = Math.ceil(seconds);
  if (rounded < 60) return `${rounded}s`;
  return rounded < 3600
    ? `${Math.floor(rounded / 60)}m ${rounded % 60}s`
    : `${Math.floor(rounded / 3600)}h ${Math.floor((rounded % 3600) / 60)}m`;
}

/** Turns readings of progress into lines, with rates over the last few seconds. */
export class ProgressLines {
  private readings: { readonly at: number; readonly all: readonly Progress[] }[] = [];

  next(all: readonly Progress[], at: number): string[] {
    this.readings = [...this.readings.filter((reading) => at - reading.at <= RATE_WINDOW_MS), { at, all }];
    return all.map((now) => {
      const earliest = this.readings.find((reading) => reading.all.some(({ pipeline }) => pipeline === now.pipeline));
      const before = earliest?.all.find(({ pipeline }) => pipeline === now.pipeline) ?? now;
      const seconds = Math.max(at - (earliest?.at ?? at), 1) / 1000;
      const bytesLeft = now.bytesTotal - now.bytesDone;
      const byteRate = (now.bytesDone - before.bytesDone) / seconds;
      const left = bytesLeft === 0 ? 'caught up' : byteRate > 0 ? `${duration(bytesLeft / byteRate)} left` : 'working';
      const rate = (now.loaded - before.loaded) / seconds;
      const streams = now.partitions
        ? `lag ${grouped(now.partitions.lag)}`
        : `${grouped(now.filesDone)}/${grouped(now.filesTotal)} files`;
      return `${now.pipeline}  ${grouped(now.loaded)} rows  ${grouped(rate)}/s  ${streams}  ${grouped(now.rejected)} rejected  ${left}`;
    });
  }
}
