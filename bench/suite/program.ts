import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Measure } from './case.ts';

export const programPath = (name: string): string => fileURLToPath(new URL(`../programs/${name}`, import.meta.url));

/** Milliseconds on the clock that all processes share. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6;

export interface Commit {
  readonly at: number;
  readonly positions: readonly [stream: string, position: number][];
}

export interface Usage {
  readonly userSeconds: number;
  readonly systemSeconds: number;
  readonly peakKibibytes: number;
}

/** A line that a program appends to the file in `BENCH_REPORT`. */
interface Report {
  readonly pid?: number;
  readonly usage?: Usage;
  readonly commit?: Commit;
  /** The part of its time that counts, where that is not all of it. */
  readonly timed?: Partial<Measure>;
  readonly counts?: Readonly<Record<string, number>>;
}

const POLL_MS = 10;
const PATIENCE_MS = 600_000;

/** A process that is being measured, from its start to its exit. */
export class Program {
  readonly ended: Promise<Measure>;
  private readonly file: number;
  private readonly reports: Report[] = [];
  private unfinishedLine = '';
  private isRunning = true;

  constructor(command: readonly string[], reportPath: string, cwd: string) {
    this.file = openSync(reportPath, 'w+');
    // A process inherits the peak memory of the one that forked it, so a small shell stands between.
    const child = spawn('sh', ['-c', '"$@"; exit $?', 'sh', ...command], {
      cwd,
      env: { ...process.env, BENCH_REPORT: reportPath, AWS_EC2_METADATA_DISABLED: 'true' },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const started = now();
    let log = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      log = (log + text).slice(-4000);
    });
    this.ended = new Promise<number | null>((resolve) => child.on('close', resolve)).then((code) => {
      const seconds = (now() - started) / 1000;
      this.read();
      this.isRunning = false;
      closeSync(this.file);
      if (code !== 0) throw new Error(`${command.join(' ').slice(0, 300)} failed:\n${log}`);
      return { ...measureOf(this.all('usage').at(-1) as Usage, seconds), ...this.all('timed').at(-1) };
    });
    // A failure is met by whoever waits.
    this.ended.catch(() => {});
  }

  all<Kind extends keyof Report>(kind: Kind): NonNullable<Report[Kind]>[] {
    if (this.isRunning) this.read();
    return this.reports.map((report) => report[kind]).filter((value) => value !== undefined);
  }

  /** Waits until `check` gives something, and throws if the program ends first. */
  async until<T>(what: string, check: () => T | Promise<T>, pollMs = POLL_MS): Promise<NonNullable<T>> {
    for (const deadline = now() + PATIENCE_MS; this.isRunning && now() < deadline; await sleep(pollMs)) {
      const found = await check();
      if (found) return found;
    }
    if (!this.isRunning) await this.ended;
    throw new Error(`waited in vain for ${what}`);
  }

  /** What a Node program has used so far. */
  async usage(): Promise<Measure> {
    const known = this.all('usage').length;
    this.signal('SIGUSR2');
    return measureOf(await this.until('its usage', () => this.all('usage')[known]), 0);
  }

  stop(): Promise<Measure> {
    this.signal('SIGTERM');
    return this.ended;
  }

  signal(name: NodeJS.Signals): void {
    const [pid] = this.all('pid');
    if (pid && this.isRunning) process.kill(pid, name);
  }

  private read(): void {
    const lines = (this.unfinishedLine + readFileSync(this.file, 'latin1')).split('\n');
    this.unfinishedLine = lines.pop() as string;
    // GNU time also writes a sentence about a program that failed.
    for (const line of lines) if (line.startsWith('{')) this.reports.push(JSON.parse(line));
  }
}

function measureOf({ userSeconds, systemSeconds, peakKibibytes }: Usage, seconds: number): Measure {
  return { seconds, cpuSeconds: userSeconds + systemSeconds, peakMegabytes: (peakKibibytes * 1024) / 1e6 };
}
