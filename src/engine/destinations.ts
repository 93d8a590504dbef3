import { Failure, isTransient, PenstockError } from '../core/errors.ts';
import { DEFAULT_DATABASE } from '../core/pipeline-label.ts';
import { destinations } from '../registry.ts';
import { referencesIn } from '../sql/references.ts';
import type { Creation } from '../sql/statement.ts';
import type { Store } from '../state/store.ts';
import type { OpenConnection } from '../targets/targets.ts';
import { Connections, destinationOptions } from './connections.ts';
import type { PlannerParts } from './planner.ts';

const CREATED = 'remote-definition/';

/** The destinations that connections lead to. Each is made on first use. */
export class Destinations {
  private readonly store: Store;
  private readonly context: { readonly engine: PlannerParts['engine']; readonly dataDirectory: string };
  /** By the whole definition, since a running pipeline keeps the one that it started with. */
  private readonly made = new Map<string, Promise<OpenConnection>>();

  constructor(store: Store, context: Destinations['context']) {
    this.store = store;
    this.context = context;
  }

  /** Gives undefined for a name that is no connection to a destination. `database` has the macros that its rows may need. */
  async connect(wanted: string, database = DEFAULT_DATABASE): Promise<OpenConnection | undefined> {
    const found = await new Connections(this.store).find(wanted);
    const definition = destinations.find(({ name }) => name === found?.type);
    if (!found || !definition) return undefined;
    const { options, directory = '.' } = found;
    const name = found.name.toLowerCase();
    const bound = destinationOptions(definition, options);
    const key = JSON.stringify([name, definition.name, bound, directory, database]);
    const open =
      this.made.get(key) ??
      definition
        .create(bound, { ...this.context, engine: this.context.engine.within(database), connection: name, directory })
        .then((destination) => ({ name, definition, destination }));
    this.made.set(key, open);
    open.catch(() => this.made.delete(key));
    return open;
  }

  /** Passes a CREATE TABLE on if its name starts with a connection's, and says whether it did. */
  async createTable(creation: Creation, repeatable: boolean): Promise<boolean> {
    const {
      type,
      name: [first, ...name],
      body,
      definition,
    } = creation;
    const open = name.length > 0 && type === 'TABLE' ? await this.connect(first) : undefined;
    if (!open) return false;
    if (!open.destination.createTable) throw new PenstockError(`Connection ${open.name} cannot create tables.`);
    const key = CREATED + JSON.stringify([open.name, ...name]).toLowerCase();
    const recorded = repeatable ? (await this.store.read<string>(key)).get('') : undefined;
    // With no record, as on a new machine, a table that is there is taken for the one that the script made.
    const isRepeated = repeatable && (recorded === definition || (recorded === undefined && !creation.orReplace));
    try {
      const orReplace = creation.orReplace && !isRepeated;
      await open.destination.createTable({
        name,
        isQuoted: creation.isQuoted.slice(1),
        body,
        orReplace,
        ifNotExists: creation.ifNotExists || isRepeated,
      });
    } catch (error) {
      // A script that is run again must be able to start its pipelines, which wait out the outage.
      if (recorded !== definition || !(error instanceof Failure) || !isTransient(error)) throw error;
    }
    await this.store.write([[key, definition]], false);
    return true;
  }

  /** The warehouse would say that there is no such table, or with IF EXISTS do nothing in silence. */
  async refuseTablesIn(sql: string): Promise<void> {
    if (!/\.\D/.test(sql)) return;
    const connections = await this.connectionNames();
    for (const { parts, role } of connections.length > 0 ? referencesIn(sql) : [])
      if (role === 'object' || role === 'alter') refuseRemote(parts, connections);
  }

  async refuseTable(name: readonly string[]): Promise<void> {
    refuseRemote(name, await this.connectionNames());
  }

  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.made.values(), async (open) => (await open).destination.close()));
  }

  private async connectionNames(): Promise<string[]> {
    const all = await new Connections(this.store).all();
    return all
      .filter(({ type }) => destinations.some(({ name }) => name === type))
      .map(({ name }) => name.toLowerCase());
  }
}

function refuseRemote(name: readonly string[], connections: readonly string[]): void {
  if (name.length < 2 || !connections.includes(name[0].toLowerCase())) return;
  throw new PenstockError(
    `${name.join('.')} is in connection ${name[0]}, which takes only CREATE TABLE and the INTO of a pipeline. For all else, use that system's own client.`,
  );
}
