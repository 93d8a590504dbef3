import type { Cursor } from './cursor.ts';

export interface Member {
  readonly name: string;
  readonly schema: Schema;
}

/** A writer's type, told apart as far as reading needs. `size` is there if it is always that many bytes, and any will do. */
export type Schema = { readonly size?: number } & (
  | { readonly kind: 'null' | 'boolean' | 'long' | 'date' }
  | { readonly kind: 'float'; readonly size: 4 | 8 }
  | { readonly kind: 'time' | 'timestamp'; readonly digits: number; readonly isZoned: boolean }
  /** `hex` is bytes under `BYTES_AS 'hex'`. */
  | { readonly kind: 'string' | 'bytes' | 'hex' | 'uuid' | 'duration' | 'big-decimal' }
  | { readonly kind: 'decimal'; readonly scale: number }
  | { readonly kind: 'enum'; readonly symbols: readonly Buffer[] }
  | { readonly kind: 'array' | 'map'; readonly items: Schema }
  | { readonly kind: 'union'; readonly branches: readonly Schema[] }
  | { readonly kind: 'record'; readonly members: readonly Member[] }
);

export type SchemaOfKind<Kind extends Schema['kind']> = Schema & { readonly kind: Kind };

export const STRING: Schema = { kind: 'string' };

export function isVarint({ kind }: Schema): boolean {
  return kind === 'long' || kind === 'date' || kind === 'time' || kind === 'timestamp';
}

/** Whether a BLOB takes its value as it is stored, and not as its text. */
export function isBinary({ kind }: Schema): boolean {
  return kind === 'bytes' || kind === 'uuid' || kind === 'duration';
}

/** The schema of the value at the cursor. A union is just the value of its branch. */
export function branchOf(schema: Schema, cursor: Cursor): Schema {
  return schema.kind === 'union' ? cursor.choose(schema.branches) : schema;
}
