import type { IToken } from 'chevrotain';

/** One SELECT of a statement, less the subqueries in it. */
export interface Scope {
  readonly parent: Scope | undefined;
  /** The index of its first token. */
  readonly start: number;
  /** It is a side of a UNION, EXCEPT or INTERSECT. */
  isBranch: boolean;
}

/** Where a token stands. */
export interface Standing {
  readonly scope: Scope;
  /** A table may be named here. */
  readonly isTable: boolean;
}

const OPENS_QUERY = /^(SELECT|FROM|WITH)$/;
const JOINS_QUERIES = /^(UNION|EXCEPT|INTERSECT)$/;
const ENDS_TABLES = /^(SELECT|WHERE|GROUP|HAVING|WINDOW|QUALIFY|ORDER|LIMIT|SET|RETURNING|WHEN|;)$/;
/** Functions whose arguments have a FROM of their own. */
const TAKES_FROM = /^(EXTRACT|SUBSTRING|TRIM|OVERLAY)$/;

interface Level {
  scope: Scope;
  isInTables: boolean;
  /** It is a DELETE or MERGE, whose USING names tables. A PIVOT's does not. */
  usesTables?: boolean;
  readonly isArguments: boolean;
}

/** Finds as much of a query's structure as tells a table from a value. DuckDB parses it. */
export function standingsOf(tokens: readonly IToken[]): Standing[] {
  const word = (index: number): string => tokens[index]?.image.toUpperCase() ?? '';
  const levels: Level[] = [
    { scope: { parent: undefined, start: 0, isBranch: false }, isInTables: false, isArguments: false },
  ];
  let isTableNext = false;
  return tokens.map((_, index): Standing => {
    const level = levels[levels.length - 1];
    const standing = { scope: level.scope, isTable: isTableNext };
    const image = word(index - 1) === '.' ? '' : word(index);
    const opensTables =
      image === 'FROM' && !level.isArguments && !/^(IS|NOT) DISTINCT$/.test(`${word(index - 2)} ${word(index - 1)}`);
    level.usesTables ||= image === 'DELETE' || image === 'MERGE';
    const addsTable =
      image === 'JOIN' || (image === 'USING' && level.usesTables) || (image === ',' && level.isInTables);
    isTableNext = opensTables || addsTable;
    if (opensTables) level.isInTables = true;
    else if (ENDS_TABLES.test(image)) level.isInTables = false;
    else if (JOINS_QUERIES.test(image)) {
      level.scope.isBranch = true;
      level.scope = { parent: level.scope.parent, start: index + 1, isBranch: true };
      level.isInTables = false;
    } else if (/^[([{]$/.test(image)) {
      const isArguments = TAKES_FROM.test(word(index - 1));
      const isQuery = OPENS_QUERY.test(word(index + 1));
      const scope = isQuery ? { parent: level.scope, start: index + 1, isBranch: false } : level.scope;
      levels.push({ scope, isInTables: false, isArguments });
      isTableNext = standing.isTable && !isQuery;
    } else if (/^[)\]}]$/.test(image) && levels.length > 1) levels.pop();
    return standing;
  });
}
