import { randomBytes } from 'node:crypto';
import { Disk } from '../support/disk.ts';
import { Folder } from '../support/folder.ts';
import { atEnd } from '../support/lifetime.ts';
import { TcpProxy } from '../support/tcp-proxy.ts';

/** All that one episode's source and target are built on, and that its faults can break. */
export class Stage {
  name = `penstock-${randomBytes(6).toString('hex')}`;
  folder = new Folder();
  disk = new Disk(this.folder.path('disk'));
  /** How many records each stream has been given. */
  lengths = [];
  /** Each is a `proxy` that nodes reach a server by, its `role`, and perhaps `isCommit` for `TcpProxy.cutAt`. */
  links = [];
  used = new Set();

  constructor(servers, isCluster) {
    this.servers = servers;
    this.isCluster = isCluster;
  }

  /** Gives the port by which nodes reach the server. */
  async link(server, role, isCommit, open = TcpProxy.open) {
    this.used.add(server);
    const proxy = await open(server.port);
    this.links.push({ proxy, role, isCommit });
    return proxy.port;
  }

  async openBucket(role, isCommit) {
    const server = await this.servers.get('s3');
    const bucket = await server.turns.take(() => server.createBucket());
    return { server, bucket, endpoint: `http://127.0.0.1:${await this.link(server, role, isCommit)}` };
  }

  async reachKafka(role, isCommit) {
    const server = await this.servers.kafka(this.isCluster);
    if (!server.port) return { server, servers: server.servers };
    return { server, servers: `127.0.0.1:${await this.link(server, role, isCommit, TcpProxy.openForKafka)}` };
  }

  async createTopic(use, partitions, config, name = `${this.name}-${use}`) {
    const server = await this.servers.kafka(this.isCluster);
    await server.turns.take(() => server.createTopic(partitions, name, config));
    atEnd(() => server.turns.take(() => server.deleteTopic(name)));
    return name;
  }
}
