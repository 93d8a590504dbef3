import { UnreadableFile } from '../../../src/core/errors.ts';
import { type Path, pathsInto } from '../../../src/core/field.ts';
import { fileColumnName } from '../../../src/core/sql-engine.ts';
import { MAX_PRECISION, precisionOf } from './decimals.ts';
import {
  ConvertedType,
  FileMetaData,
  type Leaf,
  LogicalType,
  PhysicalType,
  Repetition,
  SchemaElement,
  type Selection,
} from './metadata.ts';
import { countIn, damaged, i32, listIn, numberIn, type Struct, struct, structIn, textIn, Wire } from './thrift.ts';

const MAX_DEPTH = 100;

interface Node {
  readonly name: string;
  readonly element: Struct;
  readonly children: readonly Node[];
  readonly leaf?: number;
}

/** The schema is stored as a tree's nodes, depth first. */
function treeOf(elements: readonly Struct[]): { readonly root: Node; readonly leafCount: number } {
  let next = 0;
  let leafCount = 0;
  const read = (depth: number): Node => {
    const element = elements[next++] as Struct | undefined;
    if (!element) throw damaged('its schema is cut short');
    if (depth > MAX_DEPTH) throw new UnreadableFile(`its schema is more than ${MAX_DEPTH} levels deep`);
    const children: Node[] = [];
    while (children.length < (numberIn(element, SchemaElement.children) ?? 0)) children.push(read(depth + 1));
    const isLeaf = depth > 0 && children.length === 0 && element[SchemaElement.type] !== undefined;
    return {
      name: textIn(element, SchemaElement.name) ?? '',
      element,
      children,
      leaf: isLeaf ? leafCount++ : undefined,
    };
  };
  const root = read(0);
  if (next < elements.length) throw damaged('its schema has columns that belong nowhere');
  return { root, leafCount };
}

/** What the paths select of a node, if anything. Lists and maps are taken whole. */
function pruned(node: Node, paths: readonly Path[]): Node | undefined {
  const { element, children } = node;
  if (paths.length === 0 || (children.length === 0 && node.leaf === undefined)) return undefined;
  const isPlainStruct =
    children.length > 0 &&
    !element[SchemaElement.converted] &&
    !element[SchemaElement.logical] &&
    numberIn(element, SchemaElement.repetition) !== Repetition.repeated;
  if (!isPlainStruct || paths.some(([step]) => step?.kind !== 'name')) return node;
  const into = pathsInto(
    children.map(({ name }) => name),
    paths,
  );
  const kept = children.flatMap((child, index) => pruned(child, into[index]) ?? []);
  return kept.length > 0 ? { ...node, children: kept } : undefined;
}

/** A map may have keys alone, which DuckDB reads only as a list. */
function readable({ element, children }: Node): Struct {
  const converted = numberIn(element, SchemaElement.converted);
  const isMap = converted === ConvertedType.map || structIn(structIn(element, SchemaElement.logical), LogicalType.map);
  const asList = { [SchemaElement.converted]: i32(ConvertedType.list), [SchemaElement.logical]: undefined };
  const isEntry =
    converted === ConvertedType.mapKeyValue && numberIn(element, SchemaElement.repetition) === Repetition.repeated;
  return {
    ...element,
    ...(isMap && children[0]?.children.length === 1 && asList),
    ...(isEntry && children.length === 1 && { [SchemaElement.converted]: undefined }),
    [SchemaElement.children]: children.length > 0 ? i32(children.length) : undefined,
    [SchemaElement.id]: undefined,
  };
}

/** Before Parquet had a type for geometries, GeoParquet named their columns in the file's metadata. */
function geometryNames(metadata: Struct): string[] {
  const entry = listIn(metadata, FileMetaData.keyValues).find((each) => textIn(each, 1) === 'geo');
  if (!entry) return [];
  try {
    const { columns } = JSON.parse(textIn(entry, 2) ?? '') as { columns: Record<string, { encoding: string }> };
    return Object.keys(columns).filter((name) => columns[name].encoding === 'WKB');
  } catch {
    return [];
  }
}

export function selectColumns(metadata: Struct, paths: readonly Path[]): Selection & { readonly leafCount: number } {
  const { root, leafCount } = treeOf(listIn(metadata, FileMetaData.schema));
  const into = pathsInto(
    root.children.map(({ name }) => name),
    paths,
  );
  const selected = root.children.flatMap((child, index) => {
    const node = pruned(child, into[index]);
    return node ? [{ node, position: index + 1 }] : [];
  });
  const geometries = geometryNames(metadata);
  const elements: Struct[] = [
    { [SchemaElement.name]: [Wire.binary, 'schema'], [SchemaElement.children]: i32(selected.length) },
  ];
  const leaves: Leaf[] = [];

  const add = (
    node: Node,
    column: number,
    name: string,
    definition: number,
    repetition: number,
    changes?: Struct,
  ): void => {
    const mode = countIn(node.element, SchemaElement.repetition);
    const maxDefinition = definition + Number(mode !== Repetition.required);
    const maxRepetition = repetition + Number(mode === Repetition.repeated);
    // DuckDB would give the nearest double.
    if ((precisionOf(node.element) ?? 0) > MAX_PRECISION)
      throw new UnreadableFile(
        `column ${name} is a decimal of more than ${MAX_PRECISION} digits, which cannot be read`,
      );
    if (node.leaf !== undefined)
      leaves.push({ index: node.leaf, element: elements.length, name, column, maxDefinition, maxRepetition });
    elements.push({ ...readable(node), ...changes });
    for (const child of node.children) add(child, column, `${name}.${child.name}`, maxDefinition, maxRepetition);
  };
  selected.forEach(({ node }, index) => {
    const isGeometry =
      geometries.includes(node.name) && numberIn(node.element, SchemaElement.type) === PhysicalType.bytes;
    add(node, index, node.name, 0, 0, {
      [SchemaElement.name]: [Wire.binary, fileColumnName(index)],
      ...(isGeometry && { [SchemaElement.logical]: struct({ [LogicalType.geometry]: struct({}) }) }),
    });
  });
  return {
    elements,
    leaves,
    leafCount,
    unselected: root.children.flatMap(({ name }, index) => (into[index].length === 0 ? [name] : [])),
    columns: selected.map(({ node, position }) => ({ name: node.name, position })),
  };
}
