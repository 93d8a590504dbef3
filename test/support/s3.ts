import { afterAll, beforeAll, describe } from 'vitest';
import { S3_PROGRAMS, S3Server } from '../../bench/s3-server.ts';
import { missing } from './programs.ts';
import { Workspace } from './workspace.ts';

/** Declares tests that share one S3 server, which `body` gets as `s3.server` once they run. */
export function withS3(title, body) {
  const reason = S3_PROGRAMS.reduce((found, program) => found ?? missing(program, S3_PROGRAMS.join(' ')), undefined);
  describe.skipIf(reason)(reason ? `${title}: ${reason}` : title, () => {
    const s3 = { open: () => BucketRig.open(s3.server) };
    beforeAll(async () => {
      s3.server = await S3Server.start();
    });
    afterAll(() => s3.server?.stop());
    body(s3);
  });
}

/** An empty bucket, and an engine that loads its lines into table `t`. */
class BucketRig {
  static async open(server) {
    return Object.assign(new BucketRig(), {
      server,
      bucket: await server.createBucket(),
      workspace: await Workspace.open(),
    });
  }

  put(key, body = `${key}\n`) {
    return this.server.put(this.bucket, key, body);
  }

  script({
    options = '',
    endpoint,
    source = this.server.source(this.bucket, endpoint),
    mode = '',
    select = '$1',
  } = {}) {
    return `CREATE TABLE t (v VARCHAR);
      CREATE ${mode} PIPELINE p SOURCE ${source} ${options} EXTRACT FORMAT csv INTO t SELECT ${select}; START PIPELINE p`;
  }

  /** Runs a batch, and says whether it succeeded. */
  load(settings) {
    return this.workspace.run(this.script(settings));
  }

  follow({ options = '', ...settings } = {}) {
    return this.workspace.sql(
      this.script({ ...settings, mode: 'CONTINUOUS', options: `POLL_SECONDS 0.05 ${options}` }),
    );
  }

  values = () => this.workspace.column('FROM t');

  /** Each object's status, by its key. */
  statuses = async () => {
    const rows = await this.workspace.sql('SELECT filename, status FROM sys.pipeline_files');
    return Object.fromEntries(
      rows.map(({ filename, status }) => [filename.replace(`s3://${this.bucket}/`, ''), status]),
    );
  };

  metrics = async () => {
    const rows = await this.workspace.sql('SELECT name, value::INT AS value FROM sys.pipeline_metrics');
    return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
  };
}
