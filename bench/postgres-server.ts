import { execFile, execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from './s3-server.ts';

export const POSTGRES_PACKAGES = 'postgresql postgresql-15-postgis-3';
export const PASSWORD = 'penstock-test-secret';

const DEBIAN_HOME = '/usr/lib/postgresql';
const [newest] = existsSync(DEBIAN_HOME)
  ? readdirSync(DEBIAN_HOME).sort((left, right) => Number(right) - Number(left))
  : [];

/** Debian keeps the server's programs off the path. */
export const postgresProgram = (name: string): string => (newest ? join(DEBIAN_HOME, newest, 'bin', name) : name);

/** The server refuses to run as root. */
function account(): { uid: number; gid: number } | undefined {
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'postgres']));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

/** A real PostgreSQL server on loopback. The tests and the benchmark share it. */
export class PostgresServer {
  readonly port: number;
  readonly folder = mkdtempSync(join(tmpdir(), 'penstock-postgres-'));
  private readonly data = join(this.folder, 'data');
  private readonly account = account();

  private constructor(port: number) {
    this.port = port;
    if (this.account) chownSync(this.folder, this.account.uid, this.account.gid);
  }

  /** `files` are put in the data directory, before the first start. */
  static async start(
    settings: Record<string, string> = {},
    files: Record<string, string> = {},
  ): Promise<PostgresServer> {
    const server = new PostgresServer(await freePort());
    process.once('exit', server.kill);
    const options = ['--no-sync', '--locale=C', '--encoding=UTF8', '--auth=scram-sha-256', '--username=postgres'];
    await server.run('initdb', ...options, `--pwfile=${server.write('password', PASSWORD)}`, server.data);
    const all = {
      listen_addresses: '127.0.0.1',
      port: server.port,
      unix_socket_directories: server.folder,
      ...settings,
    };
    const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`);
    for (const [name, text] of Object.entries({ ...files, 'postgresql.auto.conf': lines.join('') }))
      server.write(join('data', name), text);
    await server.resume();
    return server;
  }

  url(database = 'postgres', port = this.port, user = 'postgres'): string {
    return `postgres://${user}:${PASSWORD}@127.0.0.1:${port}/${database}`;
  }

  /** Stops it as a crash would. */
  async halt(): Promise<void> {
    await this.run('pg_ctl', 'stop', '-D', this.data, '-m', 'immediate');
  }

  async resume(): Promise<void> {
    await this.run('pg_ctl', 'start', '-D', this.data, '-l', join(this.folder, 'log'));
  }

  async stop(): Promise<void> {
    await this.halt().catch(() => {});
    process.off('exit', this.kill);
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Runs one of PostgreSQL's programs, and gives its output. */
  async run(program: string, ...args: string[]): Promise<string> {
    const options = { ...this.account, cwd: this.folder, env: { PATH: process.env.PATH }, maxBuffer: 2 ** 28 };
    return (await promisify(execFile)(postgresProgram(program), args, options)).stdout;
  }

  private write(name: string, text: string): string {
    const path = join(this.folder, name);
    writeFileSync(path, text, { mode: 0o600 });
    if (this.account) chownSync(path, this.account.uid, this.account.gid);
    return path;
  }

  private readonly kill = (): void => {
    const file = join(this.data, 'postmaster.pid');
    if (existsSync(file)) process.kill(Number.parseInt(readFileSync(file, 'utf8'), 10), 'SIGQUIT');
  };
}
