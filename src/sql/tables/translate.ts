import type { IToken } from 'chevrotain';
import type { Location } from '../../core/errors.ts';
import { type Column, translateColumn } from './column.ts';
import { type Definition, followUps } from './follow-ups.ts';
import { isConstraint, isIndex, isUnenforced, removeIndex, translateConstraint } from './keys.ts';
import { translateOptions } from './options.ts';
import { contentOf, type Item, itemsOf, Phrases, refuse, unitsOf } from './phrases.ts';
import { Rewrite } from './rewrite.ts';
import type { TypeContext } from './types.ts';

export interface Translation {
  /** The statement in DuckDB's SQL. */
  readonly text: string;
  /** Statements to run after it, in the same transaction. */
  readonly followUps: readonly string[];
  /** The place in the script of an offset in `text`. */
  locate(offset: number): Location;
  /** It took a name for a vendor's type, which a user's own type may have. */
  readonly hasVendorTypes: boolean;
}

/** The words before TABLE that only choose how it is stored. */
export const STORAGE_KINDS = ['ROWSTORE', 'COLUMNSTORE', 'REFERENCE', 'TRANSIENT'];

/**
 * Puts a vendor's CREATE TABLE or ADD COLUMN in DuckDB's SQL. Gives undefined if there is nothing to change.
 * It changes only what DuckDB would refuse, and leaves what it does not know for DuckDB to refuse.
 */
export function translateTable(
  tokens: readonly IToken[],
  text: string,
  ownTypes: readonly string[],
): Translation | undefined {
  const phrases = new Phrases(unitsOf(tokens) ?? []);
  const rewrite = new Rewrite(text, tokens[0]);
  let hasVendorTypes = false;
  const isOwnType = (name: string): boolean => {
    hasVendorTypes = true;
    return ownTypes.some((own) => own.toUpperCase() === name);
  };
  const translate = phrases.next?.shape === 'CREATE' ? translateCreate : translateAdd;
  const table = translate(phrases, { rewrite, isOwnType });
  if (!table || rewrite.isEmpty) return undefined;
  return {
    text: rewrite.toString(),
    followUps: followUps(table),
    locate: (offset) => rewrite.locate(offset),
    hasVendorTypes,
  };
}

function nameIn(phrases: Phrases): string[] {
  const units = phrases.take(/^\S+ (?:\. \S+ )*/) ?? [];
  return units.filter(({ shape }) => shape !== '.').map(contentOf);
}

function translateCreate(phrases: Phrases, context: TypeContext): Definition | undefined {
  const { rewrite } = context;
  const head = phrases.take(/^CREATE (?:OR REPLACE )?(?:\w+ ){0,3}?TABLE /);
  if (!head) return undefined;
  const kinds = head.slice(1, -1).filter(({ shape }) => !/^(OR|REPLACE|LOCAL|GLOBAL)$/.test(shape));
  const isTemporary = kinds.some(({ shape }) => shape.startsWith('TEMP'));
  const storageKinds = kinds.filter(({ shape }) => STORAGE_KINDS.includes(shape));
  if (storageKinds.length + Number(isTemporary) !== kinds.length) return undefined;
  for (const kind of storageKinds) rewrite.replace([kind], '');

  const ifNotExists = phrases.take(/^IF NOT EXISTS /) !== undefined;
  const name = nameIn(phrases);
  const body = phrases.takeLast(/^\(\) /);
  const options = translateOptions(phrases, rewrite);
  if (options.collation?.sql && phrases.next?.shape === 'AS')
    refuse(phrases.next, "A table's COLLATE cannot go with AS. State it on the columns of the query.");
  const columns: Column[] = [];
  const keys: string[][] = [];
  const indexes: Item[] = [];
  for (const item of body ? itemsOf(body) : []) {
    const { units } = item;
    if (isIndex(units) || isUnenforced(units)) indexes.push(item);
    else if (isConstraint(units)) keys.push(translateConstraint(units, rewrite) ?? []);
    else columns.push(translateColumn(units, { ...context, collation: options.collation }));
  }
  const columnNames = columns.map((column) => column.name);
  for (const index of indexes) removeIndex(index, columnNames, rewrite);
  return { name, isTemporary, orReplace: head[1].shape === 'OR', ifNotExists, columns, keys, options };
}

function translateAdd(phrases: Phrases, context: TypeContext): Definition | undefined {
  if (!phrases.take(/^ALTER TABLE (?:IF EXISTS )?/)) return undefined;
  const name = nameIn(phrases);
  if (!phrases.take(/^ADD (?:COLUMN )?(?:IF NOT EXISTS )?/)) return undefined;
  const units = phrases.rest();
  if (units.length === 0 || isIndex(units) || isConstraint(units)) return undefined;
  const columns = [translateColumn(units, { ...context, isAdded: true })];
  return { name, isTemporary: false, orReplace: false, ifNotExists: false, columns, keys: [], options: {} };
}
