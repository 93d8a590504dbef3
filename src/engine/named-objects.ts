import { isDeepStrictEqual } from 'node:util';
import { StatementError } from '../core/errors.ts';
import type { Named } from '../core/expression.ts';
import { suggest } from '../core/names.ts';
import type { Creating } from '../sql/databend/statement.ts';
import type { Store } from '../state/store.ts';
import { exclusively } from './stages/turns.ts';

export type Stored<Definition> = Definition & { readonly name: string };

/** Definitions of one kind, by name. They may hold secrets, so they live in the private store and nowhere else. */
export class NamedObjects<Definition extends object> {
  private readonly store: Store;
  private readonly noun: string;
  private readonly prefix: string;

  constructor(store: Store, noun: string) {
    this.store = store;
    this.noun = noun;
    this.prefix = `${noun.replaceAll(' ', '-')}/`;
  }

  async all(): Promise<Stored<Definition>[]> {
    return [...(await this.store.read<Stored<Definition>>(this.prefix)).values()];
  }

  async find(name: string): Promise<Stored<Definition> | undefined> {
    return (await this.all()).find((each) => this.keyOf(each.name) === this.keyOf(name));
  }

  async get({ name, at }: Named): Promise<Stored<Definition>> {
    const found = await this.find(name);
    if (found) return found;
    const known = (await this.all()).map((each) => each.name);
    throw new StatementError(`There is no ${this.noun} ${name}.${suggest(name, known)}`, at);
  }

  /** In a `repeatable` script, creating what exists with the same definition does nothing. */
  create(creating: Creating, definition: Definition, repeatable: boolean): Promise<void> {
    const { name, at } = creating.name;
    return exclusively(this.store, this.prefix, async () => {
      const existing = await this.find(name);
      const wanted = { ...definition, name };
      const isSame = existing && isDeepStrictEqual({ ...existing, name }, JSON.parse(JSON.stringify(wanted)));
      if (existing && (creating.ifNotExists || (isSame && repeatable))) return;
      if (existing && !creating.orReplace) {
        const how = isSame ? 'already exists' : 'exists with another definition';
        const advice = `To change it, use CREATE OR REPLACE ${this.noun.toUpperCase()}.`;
        throw new StatementError(`The ${this.noun} ${existing.name} ${how}. ${advice}`, at);
      }
      await this.store.write([[this.keyOf(name), wanted]], true);
    });
  }

  async drop(named: Named, ifExists: boolean): Promise<void> {
    if (!ifExists) await this.get(named);
    await this.store.write([[this.keyOf(named.name), undefined]], true);
  }

  private keyOf(name: string): string {
    return this.prefix + name.toLowerCase();
  }
}
