import type { StatementOfKind } from '../sql/statement.ts';
import type { Engine } from './engine.ts';

/** Makes a statement for the warehouse able to call the functions that pipelines have. */
export async function withOurFunctions(
  statement: StatementOfKind<'warehouse'>,
  engine: Engine,
): Promise<StatementOfKind<'warehouse'>> {
  await engine.warehouse.functions.provideFor(statement.text);
  return statement;
}
