// What a user's compiler must accept, and refuse. It is never run.
import { type Format, filesystem, json, kafka, merge, type Output, open, parquet, s3, type Value } from 'penstock';
import { map, type Observable } from 'rxjs';

type Same<Left, Right> = (<T>() => T extends Left ? 1 : 2) extends <T>() => T extends Right ? 1 : 2 ? true : false;

const columns = {
  id: '$id::BIGINT NOT NULL',
  count: '($a::int + 1)::int',
  price: '$price::DECIMAL(10, 2)',
  tags: '$tags::VARCHAR[] NOT NULL',
  name: '$user.name',
  twice: '$price::DECIMAL(10,2) * 2',
  isSet: '$a IS NOT NULL',
} as const;
const rows = kafka({ bootstrap_servers: 'localhost:9092', topic: 't' }).extract(json()).where('$a > 1').select(columns);

export const outputs: Output[] = [
  rows
    .map(async (row) => {
      const isExact: Same<
        typeof row,
        {
          id: bigint;
          count: number | null;
          price: string | null;
          tags: (string | null)[];
          name: string | null;
          twice: NonNullable<Value> | null;
          isSet: boolean | null;
        }
      > = true;
      return isExact ? row.name : null;
    })
    .filter((name) => name !== null)
    .flatMap((name) => [{ length: name.length }])
    .into('t'),
  merge({ a: rows, b: s3({ bucket: 'b' }).extract(parquet()).select({ id: columns.id }) }).into('u'),
];

const db = await open();
export const ids: Observable<bigint> = db.observe(rows).pipe(map(({ id }) => id));
export const format: Format<string> = json({ unwrap_array: true });

// @ts-expect-error: a bucket is required
s3({ prefix: 'a' });
// @ts-expect-error: there is no such option
filesystem({ prefx: 'a' });
// @ts-expect-error: there is no such choice
filesystem({ sort_by: 'size' });
// @ts-expect-error: records need a select first
filesystem({ prefix: 'a' }).extract(json()).map(String);
// @ts-expect-error: the row has no such column
rows.map((row) => row.missing);
