import { type ColumnType, isNested } from '../../../src/core/column-type.ts';
import type { Field, Path, PathStep } from '../../../src/core/field.ts';
import { MOST_UNSELECTED } from '../../../src/core/format.ts';
import { foldName } from '../../../src/core/names.ts';
import type { Column } from '../columns/column.ts';
import { PresenceColumn } from '../columns/presence-column.ts';
import type { Syntax } from './syntax.ts';

export interface Leaf {
  readonly column: Column;
  readonly field: Field;
  /** For a nested type: the part of the path that is left at this node. */
  readonly projection?: { readonly path: Path; readonly type: ColumnType };
}

/** A column for the members of a record that some steps do not select. */
export interface Rescue {
  readonly column: Column;
  readonly except: readonly PathStep[];
}

/** What a key in the data means to a node. */
export interface KeyMeaning {
  readonly key: string;
  readonly bytes: Buffer;
  readonly exact: Selection | undefined;
  /** The children whose names it equals but for case. */
  readonly similar: readonly Selection[];
}

const REMEMBERED_KEYS = 1024;
const LONGEST_REMEMBERED_KEY = 256;

/** A node of the tree of selected paths. */
export class Selection {
  readonly name: string;
  readonly leaves: Leaf[] = [];
  /** The columns that say whether a record has this node. */
  readonly presences: PresenceColumn[] = [];
  /** Only the root has any. */
  readonly rescues: Rescue[] = [];
  readonly named: Selection[] = [];
  readonly indexed = new Map<number, Selection>();
  /** The columns of this node and of all below it. */
  readonly columns: Column[] = [];
  /** The visit of its parent in which this node last had an exact key. */
  exactVisit = 0;
  /** The visit in which it last had a similar key, that key, and where its value was. */
  similarVisit = 0;
  similarKey: KeyMeaning | undefined;
  similarAt = 0;
  private readonly meanings = new Map<number, KeyMeaning>();
  private readonly unselected = new Set<string>();

  constructor(name: string) {
    this.name = name;
  }

  static of(fields: readonly Field[], columns: readonly Column[]): Selection {
    const root = new Selection('');
    for (const [index, field] of fields.entries()) {
      if (field.except) root.rescues.push({ column: columns[index], except: field.except });
      else root.add(field.path, field, columns[index]);
    }
    return root;
  }

  get hasChildren(): boolean {
    return this.named.length > 0 || this.indexed.size > 0;
  }

  /** Keys repeat from record to record, so each is decoded once and then known by its hash. */
  meaningOf(syntax: Syntax, start: number, end: number): KeyMeaning {
    const { bytes } = syntax.input;
    const length = end - start;
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + bytes[at]) & 0x3fffffff;
    const known = this.meanings.get(hash);
    if (known?.bytes.length === length) {
      let index = 0;
      while (index < length && known.bytes[index] === bytes[start + index]) index++;
      if (index === length) return known;
    }
    const key = syntax.decode(start, end);
    const folded = foldName(key);
    const meaning = {
      key,
      bytes: Buffer.from(bytes.subarray(start, end)),
      exact: this.named.find(({ name }) => name === key),
      similar: this.named.filter(({ name }) => name !== key && foldName(name) === folded),
    };
    if (!meaning.exact && meaning.similar.length === 0) this.passOver(key);
    if (this.meanings.size >= REMEMBERED_KEYS) this.meanings.clear();
    if (length <= LONGEST_REMEMBERED_KEY) this.meanings.set(hash, meaning);
    return meaning;
  }

  passOver(key: string): void {
    if (this.unselected.size < MOST_UNSELECTED) this.unselected.add(key);
  }

  /** The keys passed over since the last call. They are noted as they are decoded, which costs a record nothing. */
  takeUnselected(): string[] {
    const keys = [...this.unselected];
    this.unselected.clear();
    if (keys.length > 0) this.meanings.clear();
    return keys;
  }

  private add(path: Path, field: Field, column: Column): void {
    const [step, ...rest] = path;
    this.columns.push(column);
    if (step === undefined || step.kind === 'each') {
      if (column instanceof PresenceColumn) this.presences.push(column);
      else
        this.leaves.push({ column, field, projection: isNested(field.type) ? { path, type: field.type } : undefined });
    } else if (step.kind === 'index') {
      const child = this.indexed.get(step.index) ?? new Selection('');
      this.indexed.set(step.index, child);
      child.add(rest, field, column);
    } else {
      const known = this.named.find(({ name }) => name === step.name);
      const child = known ?? new Selection(step.name);
      if (!known) this.named.push(child);
      child.add(rest, field, column);
    }
  }
}
