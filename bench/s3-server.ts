import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';

export const S3_PROGRAMS = ['radosgw', 'ceph-mon', 'ceph-osd'];
export const KEY_ID = 'PENSTOCKTESTKEYID';
export const SECRET = 'penstock-test-secret';

const START_MS = 50_000;

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A cluster of one monitor and one disk, in memory, with no authentication between its parts. */
function settingsOf(folder: string, monitor: string, port: number): Record<string, string | number | boolean> {
  return {
    fsid: randomUUID(),
    mon_host: monitor,
    ...Object.fromEntries(['public', 'cluster'].map((network) => [`${network}_addr`, '127.0.0.1'])),
    ...Object.fromEntries(['cluster', 'service', 'client'].map((party) => [`auth_${party}_required`, 'none'])),
    ...Object.fromEntries(['mon', 'osd', 'rgw'].map((part) => [`${part}_data`, join(folder, part)])),
    ...Object.fromEntries(['size', 'pg_num', 'pgp_num'].map((count) => [`osd_pool_default_${count}`, 1])),
    ...Object.fromEntries(['run', 'crash'].map((use) => [`${use}_dir`, folder])),
    ...Object.fromEntries(['keyring', 'log_file', 'mon_cluster_log_file'].map((file) => [file, '/dev/null'])),
    admin_socket: '',
    ms_bind_msgr1: false,
    ms_mon_client_mode: 'crc',
    mon_data_avail_crit: 0,
    // The monitor otherwise waits a second before each of the many changes that make the pools.
    paxos_propose_interval: 0.01,
    paxos_min_wait: 0.01,
    osd_objectstore: 'memstore',
    memstore_device_bytes: 2 ** 32,
    osd_pool_default_pg_autoscale_mode: 'off',
    osd_crush_chooseleaf_type: 0,
    osd_class_load_list: '*',
    osd_class_default_list: '*',
    rgw_frontends: `beast endpoint=127.0.0.1:${port} tcp_nodelay=1`,
    rgw_thread_pool_size: 16,
  };
}

/** A real S3 service, Ceph's radosgw, on loopback. The tests and the benchmark share it. */
export class S3Server {
  readonly endpoint: string;
  readonly client: S3Client;
  private readonly folder = mkdtempSync(join(tmpdir(), 'penstock-s3-'));
  private readonly env = { ...process.env, CEPH_CONF: join(this.folder, 'ceph.conf') };
  private readonly daemons: ChildProcess[] = [];
  private buckets = 0;

  private constructor(port: number) {
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
    this.endpoint = `http://127.0.0.1:${port}`;
    this.client = new S3Client({
      endpoint: this.endpoint,
      region: 'us-east-1',
      forcePathStyle: true,
      credentials: { accessKeyId: KEY_ID, secretAccessKey: SECRET },
      requestChecksumCalculation: 'WHEN_REQUIRED',
    });
  }

  static async start(): Promise<S3Server> {
    const port = await freePort();
    const server = new S3Server(port);
    process.once('exit', server.kill);
    await server.boot(port).catch(async (error: unknown) => {
      await server.stop();
      throw error;
    });
    return server;
  }

  async createBucket(): Promise<string> {
    const name = `bucket-${++this.buckets}`;
    await this.client.send(new CreateBucketCommand({ Bucket: name }));
    return name;
  }

  async put(bucket: string, key: string, body: string | Uint8Array): Promise<void> {
    await this.client.send(new PutObjectCommand({ Bucket: bucket, Key: key, Body: body }));
  }

  /** The text after SOURCE that reads a bucket. */
  source(bucket: string, endpoint = this.endpoint): string {
    return `S3 ENDPOINT '${endpoint}' BUCKET '${bucket}' ACCESS_KEY_ID '${KEY_ID}' SECRET_ACCESS_KEY '${SECRET}'`;
  }

  /** Kills the gateway, and resolves when a new one, started with `flags`, answers. The objects stay. */
  async restart(...flags: string[]): Promise<void> {
    const gateway = this.daemons.pop() as ChildProcess;
    gateway.kill('SIGKILL');
    await once(gateway, 'exit');
    await this.openGateway(...flags);
  }

  async stop(): Promise<void> {
    const running = this.daemons.filter(({ pid, exitCode, signalCode }) => pid && (exitCode ?? signalCode) === null);
    this.client.destroy();
    process.off('exit', this.kill);
    this.kill();
    await Promise.all(running.map((daemon) => once(daemon, 'exit')));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private readonly kill = (): void => {
    for (const daemon of this.daemons) daemon.kill('SIGKILL');
  };

  private async boot(port: number): Promise<void> {
    const { folder, env } = this;
    const monitor = `v2:127.0.0.1:${await freePort()}`;
    const settings = settingsOf(folder, monitor, port);
    const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}`);
    const [map, disk] = [join(folder, 'monmap'), randomUUID()];
    const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, { env, timeout: START_MS });

    for (const part of ['mon', 'osd', 'rgw']) mkdirSync(join(folder, part));
    writeFileSync(env.CEPH_CONF, ['[global]', ...lines, '[mon]', `public_addr = ${monitor}`, ''].join('\n'));
    await run('monmaptool', '--create', '--fsid', String(settings.fsid), '--addv', 'a', `[${monitor}]`, map);
    await run('ceph-mon', '-i', 'a', '--mkfs', '--monmap', map);
    this.serve('ceph-mon', '-i', 'a');
    await run('ceph', 'osd', 'new', disk);
    await run('ceph-osd', '-i', '0', '--mkfs', '--osd-uuid', disk);
    this.serve('ceph-osd', '-i', '0');
    await run(
      'radosgw-admin',
      'user',
      'create',
      '--uid=u',
      '--display-name=u',
      `--access-key=${KEY_ID}`,
      `--secret=${SECRET}`,
    );
    await this.openGateway();
  }

  private serve(program: string, ...args: string[]): void {
    this.daemons.push(spawn(program, ['-f', ...args], { env: this.env, stdio: 'ignore' }));
  }

  private async openGateway(...flags: string[]): Promise<void> {
    this.serve('radosgw', '-n', 'client.rgw', ...flags);
    for (const deadline = Date.now() + START_MS; Date.now() < deadline; await sleep(100))
      if (
        await fetch(this.endpoint).then(
          (response) => response.text(),
          () => undefined,
        )
      )
        return;
    throw new Error('radosgw did not start');
  }
}
