import { escapeLiteral } from 'pg';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { listOf, statementFor, type Written } from '../merge/statements.ts';
import { type Changes, EFFECT, type Violation } from '../merge/store.ts';
import { NOT_A_REFUSAL, rejectionKindOf, withDetail } from './failures.ts';
import type { Session } from './session.ts';

const CHANGE = 'penstock_change';
const MOST_VIOLATIONS = 10_000;

/** Makes staged changes on the server one at a time, so that its constraints and triggers meet each. Their `ROW_NUMBER` is their order. */
export class ChangeLoop {
  private readonly session: Session;
  private readonly source: string;
  private readonly step: string;

  constructor(session: Session, changes: Changes, target: Written, source: string, matches: readonly string[]) {
    const row = `(SELECT ${listOf(changes.columns).map((name) => `${CHANGE}.${name} AS ${name}`)})`;
    const branches = (['insert', 'replace', 'update', 'delete'] as const).map((effect) => {
      const statements = (effect === 'insert' ? [''] : matches).flatMap(
        (match) => statementFor(effect, changes, target, row, match) ?? [],
      );
      return `WHEN '${effect}' THEN ${[...statements, 'NULL'].join(';')};`;
    });
    this.session = session;
    this.source = source;
    this.step = `CASE ${CHANGE}.${EFFECT} ${branches.join(' ')} END CASE;`;
  }

  run(): Promise<void> {
    return this.each('', this.step, '');
  }

  /** Goes on past those that are refused, and names them. The transaction must not commit afterwards. */
  async violations(): Promise<Violation[]> {
    await this.each(
      'penstock_found json[] := ARRAY[]::json[]; penstock_detail text;',
      `BEGIN ${this.step} EXCEPTION WHEN OTHERS THEN
        IF SQLSTATE ~ ${escapeLiteral(NOT_A_REFUSAL)} THEN RAISE; END IF;
        GET STACKED DIAGNOSTICS penstock_detail = PG_EXCEPTION_DETAIL;
        penstock_found := array_append(penstock_found, json_build_array(${CHANGE}.${ROW_NUMBER}, SQLSTATE, SQLERRM, left(penstock_detail, 1000)));
        EXIT WHEN cardinality(penstock_found) = ${MOST_VIOLATIONS};
      END;`,
      `PERFORM set_config('penstock.violations', to_json(penstock_found)::text, true);`,
    );
    const [{ found }] = await this.session.query<{ found: [number, string, string, string][] }>(
      `SELECT current_setting('penstock.violations')::json AS found`,
    );
    return found.map(([order, state, message, detail]) => ({
      order,
      rejection: { kind: rejectionKindOf(state), message: withDetail(message, detail) },
    }));
  }

  private each(variables: string, body: string, after: string): Promise<void> {
    const block = `#variable_conflict use_column
      DECLARE ${CHANGE} record; ${variables}
      BEGIN FOR ${CHANGE} IN SELECT * FROM ${this.source} AS given ORDER BY ${ROW_NUMBER} LOOP ${body} END LOOP; ${after} END`;
    return this.session.write(`DO ${escapeLiteral(block)}`);
  }
}
