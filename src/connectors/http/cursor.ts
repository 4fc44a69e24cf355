import { createHash } from 'node:crypto';
import { Failure } from '../../core/errors.ts';
import { inFolder } from '../../core/files.ts';
import type { Item } from '../../engine/item.ts';
import { Ledger } from '../../engine/ledger.ts';
import type { Expression } from '../../expr/expression.ts';
import { compareKeys, sortKey } from '../../json/order.ts';
import { identity, textOfValue } from '../../json/values.ts';
import type { Site } from '../connector.ts';
import { StateFile } from '../state-file.ts';

interface CursorState {
  cursor?: unknown;
  /** Hashes of the delivered records that have exactly that value. An API may give them again. */
  boundary: string[];
}

/** The highest value so far, and how many of the records with that value had been seen. */
interface Position {
  cursor: unknown;
  hashes: string[];
  count: number;
}

const TIME_WITH_ZONE = /^\d{4}-\d\d-\d\dT.*(?:Z|[+-]\d\d:?\d\d)$/;

/** Times compare as times, because their zones and decimals may differ. */
function compare(a: unknown, b: unknown): number {
  const areTimes = typeof a === 'string' && typeof b === 'string' && TIME_WITH_ZONE.test(a) && TIME_WITH_ZONE.test(b);
  return (areTimes && Date.parse(a) - Date.parse(b)) || compareKeys(sortKey(a), sortKey(b));
}

/** The state of an HTTP source: the highest value of its cursor among the delivered records. */
export class CursorTracker {
  /** Every page has been read. */
  isComplete = false;
  private readonly file: StateFile<CursorState>;
  private readonly start: Position;
  private readonly known: Set<string>;
  private highest: Position;
  private isHeldBack = false;
  private readonly ledger: Ledger<Position>;

  /** With `filtersHere`, the request does not use the cursor, so the API sends old records too. */
  constructor(
    path: string,
    private readonly expression: Expression,
    private readonly ascending: boolean,
    private readonly filtersHere: { since?: string } | undefined,
    site: Site,
  ) {
    this.file = new StateFile(inFolder(site.folder, path), 'http', site.run, () => this.state());
    const { cursor, boundary = [] } = this.file.saved;
    this.known = new Set(boundary);
    this.start = { cursor, hashes: [...boundary], count: boundary.length };
    this.highest = this.start;
    this.ledger = new Ledger(this.start, () => this.file.saveSoon());
  }

  get saved(): unknown {
    return this.start.cursor;
  }

  /** The record with a claim, or nothing if an earlier run delivered it. */
  claim(item: Item): Item | undefined {
    const cursor = this.expression.evaluate(item);
    if (cursor === undefined || cursor === null)
      throw new Failure('cursor', `the cursor (${this.expression.source}) is missing in this record.`, {
        place: item.place,
      });
    const sinceStart = compare(cursor, this.start.cursor);
    if (this.filtersHere && compare(cursor, this.start.cursor ?? this.filtersHere.since) < 0) return undefined;
    const order = compare(cursor, this.highest.cursor);
    const hash =
      order >= 0 || sinceStart === 0
        ? createHash('sha256').update(identity(item.value)).digest('base64url').slice(0, 22)
        : '';
    if (sinceStart === 0 && this.known.has(hash)) return undefined;
    if (order < 0 && sinceStart > 0 && this.ascending) {
      this.holdBack();
      throw new Failure(
        'cursor',
        `cursor-ascending is set, but ${textOfValue(cursor)} follows a higher value. Leave it out for this API.`,
        { place: item.place },
      );
    }
    if (order >= 0) {
      const hashes = order > 0 ? [] : this.highest.hashes;
      this.highest = { cursor, hashes, count: hashes.push(hash) };
    }
    return item.with({ claim: this.ledger.claim(this.highest) });
  }

  /** It has no cursor, but the state must not pass it unless it is dealt with. */
  claimBadLine(item: Item): Item {
    return item.with({ claim: this.ledger.claim(this.highest) });
  }

  /** Records may have been passed over, so the next run must start where this one did. */
  holdBack(): void {
    this.isHeldBack = true;
  }

  async close(): Promise<void> {
    await this.ledger.settled();
    this.file.close();
  }

  /** An API that answers newest first has older records on its later pages, so only a whole run may count. */
  private state(): CursorState {
    const mayAdvance = !this.isHeldBack && (this.ascending || (this.isComplete && this.ledger.allDelivered));
    const { cursor, hashes, count } = mayAdvance ? this.ledger.checkpoint : this.start;
    return { cursor, boundary: hashes.slice(0, count) };
  }
}
