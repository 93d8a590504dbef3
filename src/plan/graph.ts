import type { FormatDefinition } from '../core/format.ts';
import type { JsonObject } from '../core/json.ts';
import type { Source } from '../core/source.ts';
import type { Table, Target } from '../core/target.ts';
import type { Transform } from '../core/transform.ts';

/** A pipeline, bound and ready to run. */
export interface Graph {
  readonly continuous: boolean;
  readonly source: Source;
  readonly format: FormatDefinition;
  readonly formatOptions: JsonObject;
  readonly transform: Transform;
  readonly target: Target;
  readonly tables: readonly Table[];
}
