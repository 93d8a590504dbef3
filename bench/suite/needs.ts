import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { POSTGRES_PACKAGES, postgresProgram } from '../postgres-server.ts';
import { S3_PROGRAMS } from '../s3-server.ts';

/** Says what has to be installed or set, or gives undefined if that is done. */
export type Need = () => string | undefined;

export const PYTHON = process.env.PYTHON ?? 'python3';
export const JDBC_DRIVER = '/usr/share/java/postgresql.jar';

const succeeds = (program: string, ...args: string[]): boolean => spawnSync(program, args).status === 0;
const debian = (packages: string): string => `\`apt-get install ${packages}\``;

function need(remedy: string, isMet: () => boolean): Need {
  return () => (isMet() ? undefined : remedy);
}

const python = (name: string): Need =>
  need(`\`PYTHON\` set to a Python with ${name}`, () => succeeds(PYTHON, '-c', `import ${name}`));

export const GNU_TIME = need(debian('time'), () => succeeds('time', '--version'));
export const PYARROW = python('pyarrow');
export const PYSPARK = python('pyspark');
export const JAVA = need(debian('default-jre-headless'), () => succeeds('java', '-version'));
export const JDBC = need(debian('libpostgresql-jdbc-java'), () => existsSync(JDBC_DRIVER));
export const POSTGRES = need(debian(POSTGRES_PACKAGES), () => succeeds(postgresProgram('initdb'), '--version'));
export const CEPH = need(debian(S3_PROGRAMS.join(' ')), () => S3_PROGRAMS.every((name) => succeeds(name, '--version')));
export const BROKER = need('`KAFKA_BROKERS`', () => Boolean(process.env.KAFKA_BROKERS));
export const BROKER_OR_MOCK = need(`\`KAFKA_BROKERS\` or ${debian('kcat')}`, () => !BROKER() || succeeds('kcat', '-V'));

export function lacking(needs: readonly Need[] = []): string | undefined {
  return needs.flatMap((check) => check() ?? []).join(' and ') || undefined;
}
