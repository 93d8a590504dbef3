import { BackendMessageCode as Reply, FrontendMessageCode as Request } from 'pg-gateway';
import { BufferReader } from 'pg-protocol/dist/buffer-reader.js';
import type { Statement } from '../../engine/daemon/requests.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Output, Parameter, Script } from '../../engine/protocol.ts';
import type { Session } from '../../engine/session.ts';
import type { Access } from '../tokens.ts';
import { translated } from './client-queries.ts';
import {
  columnsOf,
  empty,
  errorOf,
  isBinaryAt,
  notice,
  PgError,
  parameterDescription,
  readyForQuery,
  rowDescription,
} from './messages.ts';
import type { Outbox } from './outbox.ts';
import { Portal } from './portal.ts';
import { typeOf, typeWithOid } from './types.ts';

interface Prepared {
  readonly script: Script;
  readonly statement: Statement | undefined;
  /** The parameters' types, as far as the client stated them. */
  readonly oids: readonly number[];
}

const HEADER_BYTES = 5;
const MOST_NAMED = 1000;
const DESCRIBES_STATEMENT = 'S';

function listIn<Item>(reader: BufferReader, item: () => Item): Item[] {
  return Array.from({ length: reader.int16() & 0xffff }, item);
}

function keep<Item>(named: Map<string, Item>, name: string, item: Item): void {
  if (name && named.size >= MOST_NAMED)
    throw new PgError('54000', `A connection keeps at most ${MOST_NAMED} statements or portals.`);
  named.set(name, item);
}

function find<Item>(named: Map<string, Item>, name: string, sqlState: string): Item {
  const item = named.get(name);
  if (!item) throw new PgError(sqlState, `There is no statement or portal named "${name}".`);
  return item;
}

/** The simple and the extended query protocol, for one client that has given its token. */
export class Conversation {
  session!: Session;
  private readonly engine: Engine;
  private readonly outbox: Outbox;
  private readonly prepared = new Map<string, Prepared>();
  private readonly portals = new Map<string, Portal>();
  /** The one that ran last. */
  private portal: Portal | undefined;
  /** Its description was asked for, and comes with its rows if it is run next. */
  private undescribed: Portal | undefined;
  /** What errors point into. */
  private text = '';
  /** After an error, messages are dropped up to the next Sync. */
  private isSkipping = false;
  private closed: Promise<unknown> | undefined;

  private constructor(engine: Engine, outbox: Outbox) {
    this.engine = engine;
    this.outbox = outbox;
  }

  static async open(engine: Engine, access: Access, outbox: Outbox): Promise<Conversation> {
    const conversation = new Conversation(engine, outbox);
    const options = { isReadOnly: access !== 'full', streams: true };
    conversation.session = await engine.connect((output) => conversation.take(output), false, options);
    return conversation;
  }

  async handle(frame: Buffer): Promise<void> {
    const [code] = frame;
    const reader = new BufferReader();
    reader.setBuffer(HEADER_BYTES, frame);
    try {
      if (!this.isSkipping) await this.dispatch(code, reader);
    } catch (error) {
      this.outbox.add(errorOf(error, this.text));
      this.isSkipping = true;
    }
    // A client counts on any error to doom its transaction, and DuckDB has not seen those that are ours.
    if (this.isSkipping && this.session.transaction === 'open' && !this.closed) {
      await this.portal?.abandon();
      await this.session.abortTransaction();
    }
    if (code === Request.Sync || code === Request.Query) {
      this.isSkipping = false;
      if (!this.session.transaction) {
        await this.portal?.abandon();
        this.portals.clear();
      }
      this.outbox.add(readyForQuery(this.session.transaction));
    }
    if (this.isSkipping || [Request.Sync, Request.Query, Request.Flush].some((each) => each === code))
      await this.outbox.flush();
  }

  /** Ends the statement under way, and runs no more. */
  async close(): Promise<void> {
    this.closed ??= Promise.all([this.session.close(), this.portal?.abandon()]);
    await this.closed;
  }

  private take(output: Output): Promise<void> | undefined {
    if (output.kind !== 'log' || output.fault) return this.portal?.take(output);
    // What a pipeline says while the client is idle would only pile up.
    if (this.portal?.isFetching) this.outbox.add(notice(output.level, output.message));
    return undefined;
  }

  private async dispatch(code: number, reader: BufferReader): Promise<void> {
    const executed = code === Request.Execute ? find(this.portals, reader.cstring(), '34000') : undefined;
    const { undescribed, outbox } = this;
    this.undescribed = undefined;
    if (undescribed && undescribed === executed) undescribed.describes = 'always';
    else if (undescribed) {
      const { columns, types } = await this.shapeOf(undescribed);
      outbox.add(rowDescription(columns && columnsOf(columns, types, undescribed.formats)));
    }
    if (executed) return this.run(executed, reader.int32());
    switch (code) {
      case Request.Query:
        return this.query(reader.cstring());
      case Request.Parse:
        return this.parse(reader);
      case Request.Bind:
        return this.bind(reader);
      case Request.Describe:
        return this.describe(reader.string(1), reader.cstring());
      case Request.Close:
        return this.forget(reader.string(1), reader.cstring());
      case Request.Sync:
      case Request.Flush:
        return;
      default:
        throw new PgError('0A000', `Messages of type ${code} are not supported.`);
    }
  }

  private statementsIn(written: string): { script: Script; statements: Statement[] } {
    this.text = translated(written) ?? '';
    return { script: { text: this.text, directory: process.cwd() }, statements: this.engine.parser.parse(this.text) };
  }

  private async query(written: string): Promise<void> {
    const { script, statements } = this.statementsIn(written);
    for (const statement of statements.length > 0 ? statements : [undefined]) {
      const portal = new Portal(this.session, this.outbox, script, statement);
      portal.describes = 'columns';
      if (!this.isSkipping) await this.run(portal, 0);
    }
  }

  private async run(portal: Portal, count: number): Promise<void> {
    if (portal !== this.portal) await this.portal?.abandon();
    this.portal = portal;
    this.isSkipping = !(await portal.fetch(count));
  }

  private parse(reader: BufferReader): void {
    const name = reader.cstring();
    const { script, statements } = this.statementsIn(reader.cstring());
    if (statements.length > 1) throw new PgError('42601', 'A prepared statement is one statement.');
    keep(this.prepared, name, { script, statement: statements[0], oids: listIn(reader, () => reader.int32()) });
    this.outbox.add(empty(Reply.ParseComplete));
  }

  private async bind(reader: BufferReader): Promise<void> {
    const name = reader.cstring();
    const prepared = find(this.prepared, reader.cstring(), '26000');
    const formats = listIn(reader, () => reader.int16());
    const values = listIn(reader, () => {
      const length = reader.int32();
      return length < 0 ? null : reader.bytes(length);
    });
    // Other text means the same whatever its type.
    const needsTypes = values.some(
      (value, index) =>
        !prepared.oids[index] && (isBinaryAt(formats, index) || value?.toString('latin1', 0, 2) === '\\x'),
    );
    const oids = needsTypes ? this.oidsOf(prepared, (await this.shapeOf(prepared)).parameters) : prepared.oids;
    const parameters = values.map((value, index): Parameter => {
      if (value === null) return null;
      const type = typeWithOid(oids[index]);
      if (!isBinaryAt(formats, index)) return type?.parse?.(value.toString()) ?? value.toString();
      if (type?.binary) return type.binary.read(value);
      throw new PgError('0A000', `Parameter $${index + 1} has a type that is taken only as text.`);
    });
    const script = { ...prepared.script, parameters: parameters.length > 0 ? parameters : undefined };
    const resultFormats = listIn(reader, () => reader.int16());
    keep(this.portals, name, new Portal(this.session, this.outbox, script, prepared.statement, resultFormats));
    this.outbox.add(empty(Reply.BindComplete));
  }

  private async describe(kind: string, name: string): Promise<void> {
    if (kind !== DESCRIBES_STATEMENT) this.undescribed = find(this.portals, name, '34000');
    else {
      const prepared = find(this.prepared, name, '26000');
      const { parameters, columns, types, isOpen } = await this.shapeOf(prepared);
      if (isOpen) throw new PgError('42P18', 'The result depends on the type of a parameter. State it, as in $1::INT.');
      const described = rowDescription(columns && columnsOf(columns, types));
      this.outbox.add(parameterDescription(this.oidsOf(prepared, parameters)), described);
    }
  }

  private async forget(kind: string, name: string): Promise<void> {
    if (kind !== DESCRIBES_STATEMENT) await this.portals.get(name)?.abandon();
    (kind === DESCRIBES_STATEMENT ? this.prepared : this.portals).delete(name);
    this.outbox.add(empty(Reply.CloseComplete));
  }

  private oidsOf({ oids }: Prepared, inferred: readonly string[]): number[] {
    return inferred.map((type, index) => oids[index] || typeOf(type).oid);
  }

  private async shapeOf({ statement, script }: Omit<Prepared, 'oids'>): ReturnType<Session['describe']> {
    await this.portal?.abandon();
    this.text = script.text;
    return statement ? this.session.describe(statement, script) : { parameters: [] };
  }
}
