import { DuckDBInstance } from '@duckdb/node-api';
import type { Output, Side } from './case.ts';
import type { Program } from './program.ts';

/** The first row of a query whose values are all integers. */
export async function integersOf(query: string, database = ':memory:'): Promise<Output> {
  const instance = await DuckDBInstance.create(database);
  const connection = await instance.connect();
  try {
    const [row] = (await connection.runAndReadAll(query)).getRowObjectsJson();
    return asOutput(row as Record<string, string>);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

export function asOutput(row: Readonly<Record<string, string | number>>): Output {
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [key, BigInt(value)]));
}

/** Sums a hash of each row of a query, and where order counts another that takes in the row's place. */
export function digest(query: string, { database = ':memory:', isOrdered = false } = {}): Promise<Output> {
  const hashes = `SELECT hash(whole) AS hashed${isOrdered ? ', row_number() OVER () AS place' : ''} FROM (${query}) AS whole`;
  const order = isOrdered ? ', sum(hash(hashed, place)) AS order' : '';
  return integersOf(`SELECT count(*) AS rows, sum(hashed) AS content${order} FROM (${hashes})`, database);
}

/** The output of so many copies of the same rows, in any order. */
export function times(copies: number, { rows, content }: Output): Output {
  return { rows: rows * BigInt(copies), content: content * BigInt(copies) };
}

/** A side that stores nothing, and reports what it counted. */
export function counting(start: () => Program): Side {
  let program: Program;
  return {
    run() {
      program = start();
      return program.ended;
    },
    output: async () => asOutput(program.all('counts')[0]),
  };
}

export function checkAgreement(side: string, output: Output, expected: Output): void {
  const shared = Object.keys(output).filter((key) => key in expected);
  if (shared.length === 0) throw new Error(`the output of ${side} has nothing to be checked by`);
  for (const key of shared)
    if (output[key] !== expected[key])
      throw new Error(`the output of ${side} differs in its ${key}: ${output[key]}, and not ${expected[key]}`);
}
