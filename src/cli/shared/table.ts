import { print } from "./terminal.ts";

/** Columns as wide as their widest cell. No cell can add a line or a column. */
export function printTable(rows: (string | number | null)[][]): void {
  const cells = rows.map((row) => row.map((cell) => String(cell ?? "-").replace(/\s+/g, " ")));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const toLine = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  print(cells.map((row) => toLine(row).trimEnd()).join("\n"));
}
