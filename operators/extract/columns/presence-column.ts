import type { FieldVectors } from '../../../src/core/vector.ts';
import { type Column, type ColumnMemory, type Packer, packVector } from './column.ts';
import type { Input } from './input.ts';
import { NULL, PRESENT } from './states.ts';

/** True where a record has a path, and otherwise NULL. For a null at the path, a scanner calls `setPresent`. */
export class PresenceColumn implements Column {
  private readonly memory: ColumnMemory;

  constructor(memory: ColumnMemory) {
    this.memory = memory;
  }

  setPresent(row: number): void {
    this.memory.states[row] = PRESENT;
  }

  store(_input: Input, _start: number, _end: number, row: number): void {
    this.setPresent(row);
  }

  setNull(row: number): void {
    this.memory.states[row] = NULL;
  }

  pack(count: number, packer: Packer): FieldVectors {
    const { values, states } = this.memory;
    return { values: packVector(values.subarray(0, count).fill(1), states, count, packer) };
  }
}
