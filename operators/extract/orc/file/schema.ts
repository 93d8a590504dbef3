import { UnreadableFile } from '../../../../src/core/errors.ts';
import { type Path, pathsInto } from '../../../../src/core/field.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, TYPE_KINDS } from '../layout.ts';
import type { Message } from './message.ts';
import { Footer } from './tail.ts';

const MAX_TYPE_DEPTH = 100;
const MAX_UNION_MEMBERS = 256;
const ACID_COLUMNS = 'operation,originaltransaction,bucket,rowid,currenttransaction,row';
const WHOLE: readonly Path[] = [[]];

const Type = { kind: 1, children: 2, names: 3, precision: 5, scale: 6 };
const Encryption = { variants: 3 };
const EncryptionVariant = { root: 1 };
const Statistics = { integers: 2 };
const IntegerStatistics = { maximum: 2 };

export interface FileType extends Pick<ColumnLayout, 'name' | 'position' | 'precision' | 'scale'> {
  readonly id: number;
  readonly kind: ColumnLayout['kind'];
  readonly children: readonly FileType[];
}

/** The file's tree of types, with only the members of structs that `paths` lead into. */
export function selectTypes(footer: Message, paths: readonly Path[]): { types: FileType; unselected: string[] } {
  const root = readTypes(footer);
  refuseChangeLog(root, footer);
  const variants = footer.message(Footer.encryption).messages(Encryption.variants);
  const encrypted = new Set(Array.from(variants, (variant) => variant.number(EncryptionVariant.root)));

  function select(type: FileType, into: readonly Path[], label: string): FileType {
    // What can be read of it without the key is a mask: NULLs, or hashes.
    if (encrypted.has(type.id)) throw new UnreadableFile(`${label} is encrypted, which is not supported`);
    if (!TYPE_KINDS.includes(type.kind)) throw new UnreadableFile(`${label} has a type that is not supported`);
    const intoChildren = pathsIntoChildren(type, into);
    const children = type.children.flatMap((child, index) => {
      const childLabel = type === root && type.kind === 'struct' ? `column ${child.name}` : label;
      return intoChildren[index].length > 0 ? [select(child, intoChildren[index], childLabel)] : [];
    });
    return {
      ...type,
      children: type.kind === 'struct' && type !== root ? withDistinctNames(children, into, label) : children,
    };
  }
  const types = select(root, root.kind === 'struct' ? paths : WHOLE, 'the only column');
  const selected = new Set(types.children.map(({ id }) => id));
  return { types, unselected: root.children.flatMap(({ id, name }) => (selected.has(id) ? [] : [name])) };
}

function pathsIntoChildren({ kind, children }: FileType, paths: readonly Path[]): (readonly Path[])[] {
  const names = children.map(({ name }) => name);
  if (kind === 'struct') return pathsInto(names, paths);
  if (kind === 'list') return [paths.map(([step, ...rest]) => (step?.kind === 'name' ? [] : rest))];
  return children.map(() => WHOLE);
}

/** DuckDB wants a struct's members to have names, which differ by more than case. As for Parquet, `a` and `A` become `a` and `A_1`. */
function withDistinctNames(members: readonly FileType[], paths: readonly Path[], label: string): FileType[] {
  const taken = new Set(members.map(({ name }) => name.toLowerCase()));
  const lastSuffixes = new Map([['', 0]]);
  const byName = pathsInto(
    members.map(({ name }) => name),
    paths.filter(([step]) => step?.kind === 'name'),
  );
  return members.map((member, index) => {
    const folded = member.name.toLowerCase();
    let suffix = lastSuffixes.get(folded);
    if (suffix === undefined) {
      lastSuffixes.set(folded, 0);
      return member;
    }
    // Its name would find the other one.
    if (byName[index].length > 0) {
      throw new UnreadableFile(
        `${label} has several members named "${member.name}", but for case. Select only one, or the whole struct`,
      );
    }
    do suffix++;
    while (taken.has(`${folded}_${suffix}`));
    lastSuffixes.set(folded, suffix);
    return { ...member, name: `${member.name}_${suffix}` };
  });
}

/** The footer lists the types in pre-order. Holding it to that rules out cycles and shared subtrees. */
function readTypes(footer: Message): FileType {
  const messages = footer.messages(Footer.types);
  let nextId = 0;

  function read(name: string, position: number, depth: number): FileType {
    if (depth > MAX_TYPE_DEPTH)
      throw new UnreadableFile(`the file's types are nested more than ${MAX_TYPE_DEPTH} deep`);
    const id = nextId++;
    const message = messages.next().value;
    if (!message) throw damaged('its schema lacks a type');
    const kind = TYPE_KINDS[message.number(Type.kind)];
    const childIds = message.numbers(Type.children);
    const names = message.texts(Type.names);
    if (!takesChildren(kind, childIds.length, names.length)) throw damaged(`its schema has a malformed ${kind}`);
    const children = childIds.map((childId, index) => {
      if (childId !== nextId) throw damaged('its schema is not a tree');
      return read(names[index] ?? '', index + 1, depth + 1);
    });
    return {
      id,
      kind,
      name,
      position,
      precision: message.number(Type.precision),
      scale: message.number(Type.scale),
      children,
    };
  }
  return read('value', 0, 0);
}

function takesChildren(kind: FileType['kind'] | undefined, children: number, names: number): boolean {
  if (kind === 'struct') return children === names;
  if (kind === 'union') return children > 0 && children <= MAX_UNION_MEMBERS;
  return kind === undefined || children === (kind === 'map' ? 2 : kind === 'list' ? 1 : 0);
}

/** A row of a Hive ACID file is an event. Operation 0 is an insert, and the others change rows of other files. */
function refuseChangeLog(root: FileType, footer: Message): void {
  if (root.children.map(({ name }) => name.toLowerCase()).join() !== ACID_COLUMNS) return;
  const operations = footer.message(Footer.statistics, root.children[0].id).message(Statistics.integers);
  if (operations.has(IntegerStatistics.maximum) && operations.number(IntegerStatistics.maximum) === 0) return;
  if (footer.messages(Footer.stripes).next().done) return;
  throw new UnreadableFile(
    'the file is a Hive ACID delta, which updates or deletes rows of other files. Compact the table, and load its base files',
  );
}
