import { type Location, StatementError } from '../../core/errors.ts';
import { type Json, parseObject } from '../../core/json.ts';
import { suggest } from '../../core/names.ts';
import type { Literal } from './cursor.ts';

/** The JSON of CONFIG or CREDENTIALS. No message quotes any of it, since a secret may be anywhere in it. */
export class Settings {
  private readonly clause: string;
  private readonly at: Location;
  private readonly values: Map<string, Json>;
  private readonly asked: string[] = [];

  constructor(clause: string, literal: Literal | undefined, sourceAt: Location) {
    this.clause = clause;
    this.at = literal?.at ?? sourceAt;
    const parsed = parseObject(literal?.value.trim() || '{}');
    if (!parsed) this.fail(`is not a JSON object. A \${NAME} in it goes inside the quotes of a value`);
    this.values = new Map(Object.entries(parsed) as [string, Json][]);
  }

  take(key: string): Json | undefined {
    const value = this.values.get(key);
    this.values.delete(key);
    this.asked.push(key);
    return value ?? undefined;
  }

  text(key: string): string | undefined {
    const value = this.take(key);
    return value === undefined || typeof value === 'string' ? value : this.fail(`takes a string for ${key}`);
  }

  flag(key: string): boolean {
    const value = String(this.take(key) ?? false);
    return value === 'true' || (value === 'false' ? false : this.fail(`takes true or false for ${key}`));
  }

  /** Takes all that is left. */
  rest(): [string, Json][] {
    return [...this.values];
  }

  /** Refuses any key that has not been taken. */
  end(): void {
    const [key] = this.values.keys();
    if (key === undefined) return;
    const message = `${this.clause} has a key that is not supported for this source.${suggest(key, this.asked)}`;
    throw new StatementError(message, this.at);
  }

  fail(problem: string): never {
    throw new StatementError(`${this.clause} ${problem}.`, this.at);
  }
}
