import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from './stage.ts';
import type { Result } from './trial.ts';

/** The latest result of each case, kept apart for each scale. */
export class SavedResults {
  private readonly folder: string;

  constructor({ cache, scale }: Settings) {
    this.folder = join(cache, `results-${scale}`);
    mkdirSync(this.folder, { recursive: true });
  }

  get(name: string): Result | undefined {
    return existsSync(this.pathOf(name)) ? JSON.parse(readFileSync(this.pathOf(name), 'utf8')) : undefined;
  }

  save(result: Result): void {
    writeFileSync(this.pathOf(result.name), JSON.stringify(result, null, 2));
  }

  forget(name: string): void {
    rmSync(this.pathOf(name), { force: true });
  }

  private pathOf(name: string): string {
    return join(this.folder, `${name}.json`);
  }
}
