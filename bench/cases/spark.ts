import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { quoteText } from '../../src/core/sql-text.ts';
import { type Peer, type Side, speed } from '../suite/case.ts';
import { GNU_TIME, JAVA, JDBC, JDBC_DRIVER, PYSPARK, PYTHON } from '../suite/needs.ts';
import { digest } from '../suite/outputs.ts';
import { programPath } from '../suite/program.ts';
import type { Stage } from '../suite/stage.ts';
import type { Load } from './loads.ts';

type Options = Readonly<Record<string, string>>;

export interface SparkTarget {
  readonly name: string;
  readonly goal: number;
  readonly jdbc?: Options;
  /** Empties it, and gives the folder to write to if it is one. */
  reset(): Promise<string | undefined>;
  readonly output: Side['output'];
}

const READER_OPTIONS: Readonly<Record<string, Options>> = { csv: { header: 'true', dateFormat: 'yyyyMMdd' }, json: {} };
const SETTINGS = [
  'spark.ui.enabled=false',
  'spark.driver.host=127.0.0.1',
  'spark.driver.bindAddress=127.0.0.1',
  'spark.sql.session.timeZone=UTC',
].flatMap((setting) => ['--conf', setting]);

function submit(stage: Stage, job: object, jars: readonly string[]): ReturnType<Side['run']> {
  const script = 'import importlib.util as u; print(u.find_spec("pyspark").submodule_search_locations[0])';
  const home = execFileSync(PYTHON, ['-c', script], { encoding: 'utf8' }).trim();
  const environment = [`SPARK_HOME=${home}`, `PYSPARK_PYTHON=${PYTHON}`, 'SPARK_LOCAL_IP=127.0.0.1'];
  const options = ['--master', 'local[*]', ...SETTINGS, ...jars];
  const command = [join(home, 'bin/spark-submit'), ...options, programPath('spark.py'), JSON.stringify(job)];
  return stage.foreign('env', ...environment, ...command).ended;
}

/** Spark as a whole process, which the goal is for, and on a second load in a session that has done one. */
export function sparkPeers(stage: Stage, load: Load, input: string, target: SparkTarget): Peer[] {
  const { name, goal, jdbc, reset, output } = target;
  const [format] = load.format.split(' ');
  const schema = load.columns.replaceAll('VARCHAR', 'STRING').replaceAll(' NOT NULL', '');
  const job = { input, format, schema, options: READER_OPTIONS[format], jdbc };
  const jars = jdbc ? ['--driver-class-path', JDBC_DRIVER] : [];
  return [false, true].map((isWarm) => ({
    name: isWarm ? `${name}, warm` : name,
    needs: [PYSPARK, JAVA, GNU_TIME, ...(jdbc ? [JDBC] : [])],
    compare: speed(isWarm ? undefined : goal),
    run: async () => submit(stage, { ...job, isWarm, output: await reset() }, jars),
    output,
  }));
}

export function streamedToParquet(stage: Stage): SparkTarget {
  return {
    name: 'Spark Structured Streaming',
    goal: 5,
    reset: async () => stage.emptyFolder('spark'),
    output: () => digest(`FROM read_parquet(${quoteText(stage.path('spark/t/*.parquet'))})`),
  };
}
