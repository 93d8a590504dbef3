import type { Json } from '../core/json.ts';

/** A pipeline file that has passed its schema. */
export interface PipelineFile {
  readonly pipeline_id?: string;
  readonly mode?: 'batch' | 'continuous';
  readonly error_limit?: number;
  readonly source: Settings & { readonly type: string; readonly file_groups?: ByName<Settings> };
  readonly extract?: ByName<Settings>;
  readonly transform: {
    readonly database?: string;
    readonly schema?: string;
    readonly topics?: ByName<Routing>;
    readonly file_groups?: ByName<Routing>;
  };
}

export type ByName<Value> = Readonly<Record<string, Value>>;
export type Settings = ByName<Json>;

/** JMESPath or SQL. */
export type Formula = string | { readonly sql: string };

/** Where the records of one topic or file group go. */
export interface Routing {
  readonly filter?: Formula;
  readonly tables: ByName<{ readonly filter?: Formula; readonly columns: ByName<Formula> }>;
}
