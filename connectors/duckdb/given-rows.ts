/** Many rows travel as one JSON parameter. */
export const rowsOf = (fields: string): string =>
  `(SELECT unnest(CAST(CAST($2 AS JSON) AS STRUCT(${fields})[]), recursive := true)) AS given`;
