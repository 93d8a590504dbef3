import { type ColumnType, isNested } from '../../../src/core/column-type.ts';
import type { Field, Path, PathStep } from '../../../src/core/field.ts';
import { MOST_UNSELECTED } from '../../../src/core/format.ts';
import { foldName } from '../../../src/core/names.ts';
import type { Column } from '../columns/column.ts';
import { PresenceColumn } from '../columns/presence-column.ts';
import { TypedColumn } from '../columns/typed-column.ts';
import type { Syntax } from './syntax.ts';

export interface Leaf {
  readonly column: Column;
  readonly field: Field;
  /** For a nested type: the part of the path that is left at this node. */
  readonly projection?: { readonly path: Path; readonly type: ColumnType };
}

/** With what each value needs to know of its field. Fields have so many shapes that reading one is slow. */
export interface TextLeaf extends Leaf {
  readonly isJson: boolean;
  readonly isTyped: boolean;
  readonly decimalComma: boolean;
}

/** A column for the members of a record that some steps do not select. */
export interface Rescue {
  readonly column: Column;
  readonly except: readonly PathStep[];
}

/** What a key in the data means to a node. */
export interface KeyMeaning {
  readonly key: string;
  /** Its bytes with their quotes, as words, and how many bytes those are. */
  readonly words: Int32Array;
  readonly length: number;
  /** Another key with the same hash. */
  readonly next: KeyMeaning | undefined;
  readonly exact: Selection | undefined;
  /** The children whose names it equals but for case. */
  readonly similar: readonly Selection[];
}

const REMEMBERED_KEYS = 1024;
const LONGEST_REMEMBERED_KEY = 256;
const HASH_BITS = 8;
const GOLDEN_RATIO = -0x61c88647;

/** The word at `at` of some text, without what follows its end. */
function wordOf(view: DataView, at: number, end: number): number {
  const word = view.getInt32(at, true);
  return end - at >= 4 ? word : word & ((1 << ((end - at) * 8)) - 1);
}

/** It reads no further than the first difference, which the zeros after the input are. */
function isAt({ words, length }: KeyMeaning, view: DataView, start: number): boolean {
  for (let index = 0; index < words.length; index++)
    if (words[index] !== wordOf(view, start + index * 4, start + length)) return false;
  return true;
}

/** A node of the tree of selected paths. */
export class Selection {
  readonly name: string;
  readonly leaves: TextLeaf[] = [];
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
  private meanings: (KeyMeaning | undefined)[] = [];
  private guesses: (KeyMeaning | undefined)[] = [];
  private remembered = 0;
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

  setNull(row: number): void {
    const { columns } = this;
    for (let index = 0; index < columns.length; index++) columns[index].setNull(row);
  }

  /**
   * The key that starts at `quoteAt`, unless it is broken. Keys repeat from record to record, so each is decoded
   * once. The last one with the same first bytes is tried first, which finds the key's end too.
   */
  keyAt(syntax: Syntax, quoteAt: number): KeyMeaning | undefined {
    const { view } = syntax.input;
    const head = Math.imul(view.getInt32(quoteAt + 1, true), GOLDEN_RATIO) >>> (32 - HASH_BITS);
    const guess = this.remembered > 0 ? this.guesses[head] : undefined;
    if (guess !== undefined && isAt(guess, view, quoteAt)) return guess;
    const end = syntax.skipKey(quoteAt);
    if (end < 0) return undefined;
    const meaning = this.meaningOf(syntax, quoteAt, end);
    if (meaning.words.length > 0) this.guesses[head] = meaning;
    return meaning;
  }

  private meaningOf(syntax: Syntax, quoteAt: number, end: number): KeyMeaning {
    const { view } = syntax.input;
    let hash = 0;
    for (let at = quoteAt; at < end; at += 4) hash = Math.imul(hash ^ wordOf(view, at, end), GOLDEN_RATIO);
    const bucket = hash >>> (32 - HASH_BITS);
    for (let known = this.remembered > 0 ? this.meanings[bucket] : undefined; known; known = known.next)
      if (isAt(known, view, quoteAt)) return known;
    return this.learn(syntax, quoteAt, end, bucket);
  }

  private learn(syntax: Syntax, start: number, end: number, bucket: number): KeyMeaning {
    const key = syntax.decode(start, end);
    const folded = foldName(key);
    const length = end - start;
    const isKept = length <= LONGEST_REMEMBERED_KEY;
    if (this.remembered % REMEMBERED_KEYS === 0) {
      this.meanings = new Array(2 ** HASH_BITS).fill(undefined);
      this.guesses = [...this.meanings];
    }
    const words = new Int32Array(isKept ? Math.ceil(length / 4) : 0);
    const meaning = {
      key,
      words: words.map((_, index) => wordOf(syntax.input.view, start + index * 4, end)),
      length,
      next: this.meanings[bucket],
      exact: this.named.find(({ name }) => name === key),
      similar: this.named.filter(({ name }) => name !== key && foldName(name) === folded),
    };
    if (!meaning.exact && meaning.similar.length === 0) this.passOver(key);
    if (!isKept) return meaning;
    this.meanings[bucket] = meaning;
    this.remembered++;
    return meaning;
  }

  passOver(key: string): void {
    if (this.unselected.size < MOST_UNSELECTED) this.unselected.add(key);
  }

  /** The keys passed over since the last call. They are noted as they are decoded, which costs a record nothing. */
  takeUnselected(): string[] {
    const keys = [...this.unselected];
    this.unselected.clear();
    if (keys.length > 0) this.remembered = 0;
    return keys;
  }

  private add(path: Path, field: Field, column: Column): void {
    const [step, ...rest] = path;
    this.columns.push(column);
    if (step === undefined || step.kind === 'each') {
      if (column instanceof PresenceColumn) this.presences.push(column);
      else
        this.leaves.push({
          column,
          field,
          isJson: field.type.kind === 'json',
          isTyped: column instanceof TypedColumn,
          decimalComma: field.decimalComma === true,
          projection: isNested(field.type) ? { path, type: field.type } : undefined,
        });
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
