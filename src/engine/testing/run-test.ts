import { basename, dirname, join } from 'node:path';
import { qualified } from '../../../connectors/duckdb/marks.ts';
import { DATABASE } from '../../../connectors/duckdb/schema.ts';
import { messageOf, PenstockError } from '../../core/errors.ts';
import { suggest } from '../../core/names.ts';
import { quoteText } from '../../core/sql-text.ts';
import type { Engine } from '../engine.ts';
import { type Difference, differenceOf, surplusOf } from './difference.ts';
import { fileNameOf, type Layout } from './layout.ts';
import { load, type Task } from './load.ts';
import type { StandIns } from './stand-ins.ts';

const REJECT_COLUMNS = ['source_name', 'record_number', 'column_name', 'error_message', 'raw'];

/** A difference, and the file that expects otherwise. */
export interface Finding extends Difference {
  readonly subject: string;
}

/** Runs a test's scripts in an engine of its own, and gives what differs. A script or a pipeline that fails is thrown. */
export async function runTest(layout: Layout, tasks: readonly Task[], engine: Engine): Promise<Finding[]> {
  const standIns = await load(tasks, layout.input, engine);
  const known = engine.pipelines.all().map(fileNameOf);
  const stray = [...layout.input.keys(), ...layout.rejected.keys()].find((name) => !known.includes(name));
  if (stray) throw new PenstockError(`The scripts have no pipeline ${stray}.${suggest(stray, known)}`);
  const findings = [...(await tableFindings(layout, standIns, engine)), ...(await rejectFindings(layout, engine))];
  return findings.filter(({ missing, unexpected }) => missing.count + unexpected.count > 0);
}

async function tableFindings({ expected }: Layout, standIns: StandIns, engine: Engine): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [name, file] of expected) {
    const query = async (): Promise<string> =>
      `FROM ${qualified(await engine.targetOf(DATABASE).describeTable(standIns.tableFor(name.split('.'))))}`;
    findings.push(await findingOf(query, file, engine));
  }
  return findings;
}

/** A pipeline with no file of rejected records is expected to have none. */
async function rejectFindings({ input, rejected }: Layout, engine: Engine): Promise<Finding[]> {
  await engine.prepareSystemTables();
  const findings: Finding[] = [];
  for (const entry of engine.pipelines.all()) {
    const name = fileNameOf(entry);
    const folder = quoteText(`${input.get(name)}/`);
    const query = `SELECT * REPLACE (replace(source_name, ${folder}, '') AS source_name)
      FROM (SELECT ${REJECT_COLUMNS} FROM sys.main.pipeline_errors WHERE pipeline_id = ${quoteText(entry.id)})`;
    const file = rejected.get(name);
    if (file) findings.push(await findingOf(async () => query, file, engine));
    else {
      const unexpected = await engine.warehouse.borrow((connection) => surplusOf(query, connection));
      const missing = { count: 0, rows: [] };
      findings.push({ subject: `rejected records of ${name}`, columns: REJECT_COLUMNS, missing, unexpected });
    }
  }
  return findings;
}

async function findingOf(query: () => Promise<string>, file: string, { warehouse }: Engine): Promise<Finding> {
  const subject = join(basename(dirname(file)), basename(file));
  try {
    const sql = await query();
    return { subject, ...(await warehouse.borrow((connection) => differenceOf(sql, file, connection))) };
  } catch (error) {
    throw error instanceof PenstockError ? new PenstockError(`${subject}: ${messageOf(error)}`) : error;
  }
}
