/** DuckDB's cast reads `1.2.3` and `1-2` as two numbers each, and `1e400` as infinity. */
const MISREAD = String.raw`\.\d*\.|[\d.][-+]|[\d.][eE]([-+]?\d+\.|\+?0*(309|3[1-9]\d|[4-9]\d\d|[1-9]\d{3}))`;

/** The geometry that text spells in WKT, or NULL. The cast drops an SRID in front, so that must be `srid` if given. */
export function castWkt(text: string, type: string, srid?: number): string {
  const fits = srid === undefined ? '' : ` AND regexp_matches(${text}, '(?i)^(SRID=${srid};)?[^;]*$')`;
  return `CASE WHEN NOT regexp_matches(${text}, '${MISREAD}')${fits} THEN TRY_CAST(${text} AS ${type}) END`;
}
