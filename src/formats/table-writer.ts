import { printable } from '../core/text.ts';
import { numberText } from '../json/exact.ts';
import { type Cells, columnsOf } from './cells.ts';
import type { TableWriter } from './write.ts';

/** A longer cell pushes its neighbours aside instead of widening every row. */
const WIDEST = 60;

/** Aligned columns for people to read, with numbers on the right. A later new column starts a new header. */
export class AlignedWriter implements TableWriter {
  readonly whole: ReadonlySet<string> | undefined;
  private readonly widths = new Map<string, number>();
  private readonly numeric = new Set<string>();

  constructor(
    private readonly chosen: string[] | undefined,
    private readonly stringWidth: (text: string) => number,
  ) {
    this.whole = chosen && new Set(chosen);
  }

  header(records: Cells[]): string {
    for (const name of this.chosen ?? columnsOf(records)) {
      const widest = records.reduce(
        (width, cells) => Math.max(width, this.widthOf(printable(cells.get(name) ?? ''))),
        0,
      );
      if (!this.widths.has(name) && records.every((cells) => numberText(cells.get(name) || '0')))
        this.numeric.add(name);
      this.widths.set(
        name,
        Math.max(Math.min(widest, WIDEST), this.widthOf(printable(name)), this.widths.get(name) ?? 0),
      );
    }
    return this.widths.size > 0 ? this.line((name) => name) + this.line((_, width) => '-'.repeat(width)) : '';
  }

  row(cells: Cells): string {
    const isNew = !this.chosen && [...cells].some(([name, cell]) => cell !== undefined && !this.widths.has(name));
    return (isNew ? `\n${this.header([cells])}` : '') + this.line((name) => cells.get(name) ?? '');
  }

  private line(cellOf: (name: string, width: number) => string): string {
    let line = '';
    for (const [name, width] of this.widths) {
      const cell = printable(cellOf(name, width));
      const padding = ' '.repeat(Math.max(width - this.widthOf(cell), 0));
      line += this.numeric.has(name) ? `${padding}${cell}  ` : `${cell}${padding}  `;
    }
    return `${line.trimEnd()}\n`;
  }

  private widthOf(text: string): number {
    return /^[ -~]*$/.test(text) ? text.length : this.stringWidth(text);
  }
}
