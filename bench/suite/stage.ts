import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Program, programPath } from './program.ts';

/** Files that are made once and kept. The name stands for the content, so other content needs another name. */
export interface Input {
  readonly name: string;
  readonly rows: number;
  write(folder: string, rows: number, stage: Stage): unknown;
}

export interface Settings {
  /** The folder of inputs and results. */
  readonly cache: string;
  readonly scale: number;
}

const GNU_TIME_FORMAT = '{"usage": {"userSeconds": %U, "systemSeconds": %S, "peakKibibytes": %M}}';
const REPORT_USAGE = ['--require', programPath('report-usage.cjs')];

/** What one case works with: inputs, a scratch folder and processes. Closing it leaves only the inputs. */
export class Stage {
  /** What runs our side. A profiler takes the place of plain Node. */
  launcher: readonly string[] = [process.execPath];
  private readonly settings: Settings;
  private readonly work = mkdtempSync(join(tmpdir(), 'penstock-bench-'));
  private readonly cleanUps: (() => unknown)[] = [() => rmSync(this.work, { recursive: true, force: true })];
  private programs = 0;

  private constructor(settings: Settings) {
    this.settings = settings;
  }

  static async use<T>(settings: Settings, work: (stage: Stage) => Promise<T>): Promise<T> {
    const stage = new Stage(settings);
    const interrupt = (): Promise<never> => stage.close().finally(() => process.exit(1)) as Promise<never>;
    process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
    try {
      return await work(stage);
    } finally {
      await stage.close();
      process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    }
  }

  scaled(count: number): number {
    return Math.ceil(count * this.settings.scale);
  }

  /** Gives the folder of an input, which is made if it is not there. */
  async input(input: Input, rows = this.scaled(input.rows)): Promise<string> {
    const folder = join(this.settings.cache, `${input.name}-${rows}`);
    if (existsSync(folder)) return folder;
    const draft = `${folder}.${process.pid}.part`;
    mkdirSync(draft, { recursive: true });
    this.atEnd(() => rmSync(draft, { recursive: true, force: true }));
    await input.write(draft, rows, this);
    // Another run may have made it meanwhile.
    if (!existsSync(folder)) renameSync(draft, folder);
    return folder;
  }

  path(...parts: string[]): string {
    return join(this.work, ...parts);
  }

  emptyFolder(name: string): string {
    rmSync(this.path(name), { recursive: true, force: true });
    mkdirSync(this.path(name));
    return this.path(name);
  }

  atEnd(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  /** Starts our side, with these arguments to Node. */
  ours(...args: string[]): Program {
    return this.start(() => [...this.launcher, ...REPORT_USAGE, ...args]);
  }

  /** Starts one of `programs/` in Node. */
  node(name: string, ...args: string[]): Program {
    return this.start(() => [process.execPath, ...REPORT_USAGE, programPath(name), ...args]);
  }

  /** Starts any other program. It needs GNU time. */
  foreign(...command: string[]): Program {
    return this.start((report) => ['env', 'time', '-a', '-o', report, '-f', GNU_TIME_FORMAT, ...command]);
  }

  private start(commandFor: (report: string) => string[]): Program {
    const report = this.path(`report-${++this.programs}`);
    const program = new Program(commandFor(report), report, this.work);
    this.atEnd(() => program.stop().catch(() => {}));
    return program;
  }

  private async close(): Promise<void> {
    for (let cleanUp = this.cleanUps.pop(); cleanUp; cleanUp = this.cleanUps.pop()) await cleanUp();
  }
}
