import type { ComponentChildren } from 'preact';
import type { Paging } from '../api';
import { Button } from './Button';

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ComponentChildren;
  /** Numbers and actions are aligned right, and the header of actions is only read out. */
  kind?: 'number' | 'actions';
  /** Hidden on narrow screens. */
  optional?: boolean;
}

interface TableProps<Row> {
  label: string;
  /** `false` stands for a column that this member does not get. */
  columns: (Column<Row> | false)[];
  rows: readonly Row[];
  rowKey: (row: Row) => string | number;
}

export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>) {
  const shown = columns.filter((column) => column !== false);
  const classOf = (column: Column<Row>) => `${column.kind ?? ''} ${column.optional ? 'wide-only' : ''}`;
  return (
    <div class="table-scroll" tabIndex={0} role="group" aria-label={`${label}, scrollable`}>
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map((column) => (
              <th key={column.header} scope="col" class={classOf(column)}>
                <span class={column.kind === 'actions' ? 'visually-hidden' : undefined}>{column.header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {shown.map((column) => (
                <td key={column.header} class={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Pager({ paging: { page, previous, next } }: { paging: Paging }) {
  if (!previous && !next) return null;
  return (
    <div class="pager">
      <span class="muted small grow">Page {page}</span>
      <Button small disabled={!previous} onClick={previous}>
        Previous
      </Button>
      <Button small disabled={!next} onClick={next}>
        Next
      </Button>
    </div>
  );
}
