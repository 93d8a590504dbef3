import type { TableColumn } from '../../../src/core/target.ts';
import type { Vector } from '../../../src/core/vector.ts';
import type { Slice } from '../records/byte-writer.ts';

export type Column = Pick<TableColumn, 'name' | 'type'>;

/** Why a row cannot be a message. */
export class Refusal extends Error {
  readonly column: string | undefined;

  constructor(message: string, column?: string) {
    super(message);
    this.column = column;
  }
}

export interface ValueEncoder {
  /** SQL over the columns, whose vectors `bind` is given. */
  readonly select: readonly string[];
  /** Gives what gives a row's value, or throws a `Refusal`. The slice holds until the next call. */
  bind(vectors: readonly Vector[]): (row: number) => Slice;
}

/** How rows become messages' values. */
export interface RowFormat {
  /** Undefined where a topic takes any columns. */
  columnsOf(topic: string): Promise<readonly TableColumn[] | undefined>;
  encoderFor(topic: string, columns: readonly Column[]): Promise<ValueEncoder>;
}
