// What a read-only query may use. Anything else, and so anything that a later DuckDB adds, is refused.

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

export const QUERY_NODES = words('SELECT_NODE SET_OPERATION_NODE RECURSIVE_CTE_NODE CTE_NODE');

export const TABLE_REFERENCES = words('BASE_TABLE TABLE_FUNCTION SHOW_REF JOIN SUBQUERY EXPRESSION_LIST PIVOT EMPTY');

/** `SHOW name` can also give a setting. */
export const LISTINGS = words('"tables" "databases" "schemas" __show_tables_expanded');

/** Those that make rows from their arguments, or list the catalog. */
export const TABLE_FUNCTIONS = words(`
  range generate_series unnest repeat repeat_row json_each json_tree pg_timezone_names icu_calendar_names
  duckdb_columns duckdb_constraints duckdb_databases duckdb_dependencies duckdb_functions duckdb_indexes
  duckdb_keywords duckdb_schemas duckdb_sequences duckdb_tables duckdb_types duckdb_views pragma_version`);

/** A scalar function must give the same for the same arguments, or be one of these. */
export const CHANGING_FUNCTIONS = words(`
  now today current_date get_current_time get_current_timestamp transaction_timestamp current_localtime
  current_localtimestamp random uuid uuidv4 uuidv7 gen_random_uuid error current_database current_schema
  current_schemas current_query in_search_path txid_current`);

/** These are consistent, but bind SQL that they are given as text, or reach past their arguments. */
export const REACHING_FUNCTIONS = /^(json_serialize_plan|index_key|getenv|__internal_.*)$/;

/** Ours: the system tables' rows, and the geometry functions. */
export const OWN_FUNCTIONS = /^_penstock_/;
