import { StatementError } from '../core/errors.ts';
import type {
  Expression,
  FieldsByColumn,
  IntoBlock,
  JoinClause,
  KeyedClauses,
  Named,
  SelectItem,
  SetClause,
} from '../core/expression.ts';
import { ManagementParser } from './management-parser.ts';
import { Comma, Dot, Keyword, LeftParen, locationOf, Name, RightParen } from './tokens.ts';

/** Words that are not reserved, and so are an alias unless they open one of these. */
const AFTER_ITEMS = [
  'LEFT JOIN',
  'LEFT OUTER',
  'INNER JOIN',
  'GROUP BY',
  'ON DUPLICATE',
  'ON NEW',
  'DELETE ON',
  'DELETE WHEN',
  'VERSION BY',
];

const STAR: FieldsByColumn = { by: 'name', ifMissing: 'default', isStar: true };

/** The grammar of an INTO block. */
export abstract class IntoParser extends ManagementParser {
  protected readonly into = this.RULE('into', (): IntoBlock => {
    this.OPTION(() => this.CONSUME(Keyword.INSERT));
    this.CONSUME(Keyword.INTO);
    const table = this.SUBRULE(this.table);
    const columns = this.OPTION1(() => {
      const names: Named[] = [];
      this.CONSUME(LeftParen);
      this.AT_LEAST_ONE_SEP({ SEP: Comma, DEF: () => names.push(this.SUBRULE(this.name)) });
      this.CONSUME(RightParen);
      return names;
    });
    this.CONSUME(Keyword.SELECT);
    const items: SelectItem[] = [];
    const isStar = this.takes('*');
    if (!isStar || this.takes(','))
      this.AT_LEAST_ONE_SEP1({ ERR_MSG: 'an expression', SEP: Comma, DEF: () => items.push(this.SUBRULE(this.item)) });
    if (isStar && columns && items.length > 0)
      this.mistake('With a list of columns, * stands alone. Leave the list out, and name the other values with AS.');
    const joins = this.ACTION(() => this.joins());
    const where = this.OPTION2(() => this.CONSUME(Keyword.WHERE) && this.SUBRULE(this.expression));
    return this.ACTION(() => ({
      table: table.map(({ name }) => name),
      at: table[0].at,
      columns,
      items,
      rest: isStar ? STAR : undefined,
      joins,
      where,
      groupBy: this.groupBy(isStar),
      addsColumns: this.addsColumns(isStar && !columns),
      keyed: this.keyed(),
    }));
  });

  private readonly table = this.RULE('table', (): Named[] => {
    const parts: Named[] = [];
    this.AT_LEAST_ONE_SEP({ ERR_MSG: 'a table', SEP: Dot, DEF: () => parts.push(this.SUBRULE(this.name)) });
    return parts;
  });

  private readonly item = this.RULE('item', (): SelectItem => {
    const expression = this.SUBRULE(this.expression);
    const alias = this.OPTION({
      GATE: () => !AFTER_ITEMS.some((phrase) => this.comes(phrase)) && !(this.comes('JOIN') && this.isNext(2, Name)),
      DEF: () =>
        this.OR([
          { ALT: () => this.CONSUME(Keyword.AS) && this.SUBRULE(this.label) },
          { ALT: () => this.SUBRULE(this.name) },
        ]),
    });
    return { expression, alias };
  });

  private mistake(message: string): never {
    throw new StatementError(message, locationOf(this.here()));
  }

  private joins(): JoinClause[] | undefined {
    const joins: JoinClause[] = [];
    while (this.takes('LEFT JOIN') || this.takes('LEFT OUTER JOIN')) {
      const table = this.SUBRULE(this.table);
      const alias = this.takes('AS') || !this.comes('ON') ? this.SUBRULE(this.name) : table[table.length - 1];
      this.oneOf('ON');
      joins.push({ table: table.map(({ name }) => name), alias, on: this.SUBRULE(this.expression) });
    }
    if (this.comes('JOIN') || this.comes('INNER JOIN'))
      this.mistake('Only LEFT JOIN is supported. To leave out the records with no match, add WHERE d.key IS NOT NULL.');
    return joins.length > 0 ? joins : undefined;
  }

  private groupBy(isStar: boolean): IntoBlock['groupBy'] {
    if (!this.takes('GROUP BY')) return undefined;
    if (isStar) this.mistake('A rollup cannot have *. Name its groups and aggregates.');
    const groups = this.takes('ALL') ? 'all' : this.separated((): Expression => this.SUBRULE(this.expression));
    if (this.comes('HAVING'))
      this.mistake(
        'A rollup cannot have HAVING, since a later record may change any group. Filter in a query or a view.',
      );
    return groups;
  }

  /** Its clauses come in any order. */
  private addsColumns(takesAll: boolean): true | undefined {
    if (!this.comes('ON NEW')) return undefined;
    if (!takesAll) this.mistake('ON NEW FIELD ADD COLUMN needs SELECT *, with no list of columns.');
    this.oneOf('ON NEW FIELD ADD COLUMN');
    return true;
  }

  private keyed(): KeyedClauses | undefined {
    const at = locationOf(this.here());
    const clauses: Record<string, () => Partial<KeyedClauses>> = {
      'ON DUPLICATE KEY': () => {
        const action = this.oneOf('SKIP', 'REPLACE', 'UPDATE').toLowerCase() as KeyedClauses['action'];
        return { action, updates: action === 'update' ? this.separated(() => this.assignment()) : [] };
      },
      'DELETE ON TOMBSTONE': () => ({ deletesOnTombstone: true }),
      'DELETE WHEN': () => ({ deleteWhen: this.SUBRULE(this.expression) }),
      'VERSION BY': () => ({ version: this.SUBRULE(this.name) }),
    };
    const openings = Object.keys(clauses);
    const given = new Map<string, Partial<KeyedClauses>>();
    while (this.isWord(1, /^(ON|DELETE|VERSION)$/i)) {
      const opening = this.oneOf(...openings);
      if (given.has(opening)) this.mistake(`${opening} is given twice.`);
      given.set(opening, clauses[opening]());
    }
    if (given.size === 0) return undefined;
    return Object.assign({ at, action: 'replace', updates: [] }, ...openings.map((opening) => given.get(opening)));
  }

  private assignment(): SetClause {
    const column = this.SUBRULE(this.name);
    this.oneOf('=');
    return { column, expression: this.SUBRULE(this.expression) };
  }

  private separated<Item>(read: () => Item): Item[] {
    const items = [read()];
    while (this.takes(',')) items.push(read());
    return items;
  }
}
