/** The words that a statement about pipelines does not take for names. */
export const RESERVED =
  'AND AS BETWEEN CASE CAST COLLATE DISTINCT ELSE END FALSE FOR FROM GLOB ILIKE IN INSERT INTO IS LAMBDA LIKE LIMIT NOT NULL OR SELECT SIMILAR THEN TO TRUE TRY_CAST WHEN WHERE' as const;

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A name as a statement about pipelines must have it: in quotes only if it needs them. */
export function writeName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) && !RESERVED.split(' ').includes(name.toUpperCase()) ? name : quoteName(name);
}

/** A SQL string constant. A NUL would end the statement's text, so it is spelled out. */
export function quoteText(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return text.includes('\0') ? `(${quoted.replaceAll('\0', "' || chr(0) || '")})` : quoted;
}

/** Whether DuckDB throws on a value. It would answer `TRY(value IS NULL)` from statistics, and not compute the value. */
export const throwsOn = (sql: string): string => `TRY([${sql}]) IS NULL`;
