import type { Column } from './column.ts';
import type { Input } from './input.ts';

/** Stores the JSON object of these `"key":value` members by way of `scratch`, or NULL if there are none. */
export function storeObject(column: Column, members: readonly string[], scratch: Input, row: number): void {
  if (members.length === 0) column.setNull(row);
  else column.store(scratch.loadText(`{${members}}`), 0, scratch.length, row);
}
