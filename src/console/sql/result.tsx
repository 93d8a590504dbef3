import { useState } from 'preact/hooks';
import type { Results } from '../api/types.ts';
import { plural } from '../format.ts';
import { Pager, pageOf } from '../parts/pager.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { Verbatim } from '../parts/verbatim.tsx';

const NUMERIC = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\))$/;
const LONGEST_SHOWN = 120;

function Cell({ value }: { value: unknown }) {
  const [isWhole, setWhole] = useState(false);
  if (value === null)
    return (
      <span class="null">
        NULL<span class="unseen"> (no value)</span>
      </span>
    );
  // Numbers that a double cannot hold come as text, and stay text.
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const isLong = text.length > LONGEST_SHOWN;
  return (
    <div class="cell">
      <Verbatim text={isLong && !isWhole ? text.slice(0, LONGEST_SHOWN) : text} />
      {isLong && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'less' : '… more'}
        </button>
      )}
    </div>
  );
}

export function Result({ of: { columns, rows, truncated } }: { of: Results['results'][number] }) {
  const [page, setPage] = useState(0);
  const shown = columns.map(
    ({ name, type }, index): Column<unknown[]> => ({
      title: (
        <>
          <span class="clipped name" title={name}>
            {name}
          </span>
          <span class="clipped type" title={type ?? ''}>
            {type}
          </span>
        </>
      ),
      class: NUMERIC.test(type ?? '') ? 'number' : '',
      cell: (row) => <Cell value={row[index]} />,
    }),
  );
  return (
    <div class="card result">
      <Table name="Result" columns={shown} rows={pageOf(rows, page)} />
      <div class="result-foot">
        <p class={truncated ? 'warn' : 'muted'}>
          {truncated ? `Only the first ${plural(rows.length, 'row')} were fetched.` : plural(rows.length, 'row')}
        </p>
        <Pager page={page} total={rows.length} onTurn={setPage} />
      </div>
    </div>
  );
}
