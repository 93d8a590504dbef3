import type { ComponentChildren } from 'preact';

export interface Column<Row> {
  title: ComponentChildren;
  /** `main` takes the spare width, `number` is set to the right, and `wide` is left out on a narrow screen. */
  class?: string;
  cell(row: Row): ComponentChildren;
}

interface Props<Row> {
  name: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  keyOf?(row: Row): string;
}

export function Table<Row>({ name, columns, rows, keyOf }: Props<Row>) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section class="scroller" aria-label={name} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th key={index} scope="col" class={column.class}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, place) => (
            <tr key={keyOf?.(row) ?? place}>
              {columns.map((column, index) => (
                <td key={index} class={column.class}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
