import { type Cursor, deeper } from './cursor.ts';
import { isVarint, type Schema } from './schema.ts';

/** Moves over one value, and checks all of it but its text. */
export function skip(schema: Schema, cursor: Cursor, depth = 0): void {
  if (schema.size !== undefined) {
    cursor.pass(schema.size);
    return;
  }
  switch (schema.kind) {
    case 'boolean':
      cursor.boolean();
      break;
    case 'enum':
      cursor.choose(schema.symbols);
      break;
    case 'union':
      skip(cursor.choose(schema.branches), cursor, depth);
      break;
    case 'record':
      for (const member of schema.members) skip(member.schema, cursor, deeper(depth));
      break;
    case 'array':
    case 'map':
      skipItems(schema.items, schema.kind === 'map', cursor, deeper(depth));
      break;
    default:
      if (isVarint(schema)) cursor.number();
      else cursor.pass();
  }
}

function skipItems(items: Schema, hasKeys: boolean, cursor: Cursor, depth: number): void {
  const size = hasKeys ? undefined : items.size;
  for (let total = 0, count = cursor.itemCount(0, size === 0); count > 0; count = cursor.itemCount(total, size === 0)) {
    total += count;
    if (size !== undefined) cursor.pass(count * size);
    for (; size === undefined && count > 0; count--) {
      if (hasKeys) cursor.pass();
      skip(items, cursor, depth);
    }
  }
}
