import type { PathStep } from '../../../src/core/field.ts';
import type { Column } from '../columns/column.ts';
import { Input } from '../columns/input.ts';
import { storeObject } from '../columns/store-object.ts';
import { positionsOf } from './layout.ts';

/** Gathers the fields of a record that some steps do not select, as a JSON object of strings. */
export class Rescue {
  private readonly column: Column;
  private readonly taken: ReadonlySet<number>;
  /** By position. A field with no name of its own goes by its number. */
  private readonly keys: readonly (string | undefined)[];
  private readonly scratch = new Input();
  private members: string[] = [];

  constructor(column: Column, except: readonly PathStep[], names: readonly string[]) {
    this.column = column;
    this.taken = new Set(
      positionsOf(
        except.map((step) => ({ path: [step] })),
        names,
      ),
    );
    const seen = new Set(['']);
    this.keys = names.map((name) => (seen.has(name) ? undefined : seen.add(name) && JSON.stringify(name)));
  }

  wants(position: number): boolean {
    return !this.taken.has(position);
  }

  add(position: number, text: string): void {
    this.members.push(`${this.keys[position] ?? `"$${position + 1}"`}:${JSON.stringify(text)}`);
  }

  store(row: number): void {
    storeObject(this.column, this.members, this.scratch, row);
    this.members = [];
  }
}
