import type { Destination, DestinationDefinition } from '../../src/core/destination.ts';
import { PenstockError } from '../../src/core/errors.ts';
import type { CreateUnpacker } from '../../src/core/message.ts';
import type { SqlEngine } from '../../src/core/sql-engine.ts';

type Create = (engine: SqlEngine) => Destination;

/** By data directory, and then by a connection's name in lower case. */
const attached = new Map<string, Map<string, Create>>();

/** Says whether the connection had none. */
export function attachDestination(dataDirectory: string, connection: string, create: Create): boolean {
  const own = attached.get(dataDirectory) ?? new Map<string, Create>();
  if (own.has(connection.toLowerCase())) return false;
  attached.set(dataDirectory, own.set(connection.toLowerCase(), create));
  return true;
}

export function detachDestinations(dataDirectory: string): void {
  attached.delete(dataDirectory);
}

/** A connection to a target that is a program's own code. */
export const program: DestinationDefinition = {
  name: 'program',
  options: { type: 'object', additionalProperties: false, properties: {} },
  shown: [],
  async create(_, { connection, dataDirectory, engine }) {
    const destination = attached.get(dataDirectory)?.get(connection)?.(engine);
    if (destination) return destination;
    throw new PenstockError(
      `Connection ${connection} leads to a program's code, which this process does not have. Use it from that program, or give it up with DROP CONNECTION ${connection}.`,
    );
  },
};

export const createMessagesUnpacker: CreateUnpacker = async (metadataKeys) => {
  const { unpackMessages } = await import('./parcel.ts');
  return async (parcel, capacity) => unpackMessages(parcel, capacity, metadataKeys);
};
