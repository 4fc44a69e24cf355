import type { Failure } from '../core/errors.ts';
import { type Json, parse } from '../json/values.ts';
import { type Claim, NO_CLAIM } from './claim.ts';

/** Inputs and variables, by name. */
export type Scope = Readonly<Record<string, unknown>>;

/** Where records come from: a file, a page, a message. */
export interface Origin {
  name: string;
  /** What `$meta` shows, beside the line. */
  meta: object;
  /** Lines so far, for blocks that come without their numbers. */
  linesSeen?: number;
  /** Added to the message for a line that is not JSON. */
  hint?: string;
  /** Records that a format could not read, by the line that holds their place in the stream. */
  problems?: Map<string, { failure: Failure; raw: string }>;
}

const UNPARSED = Symbol('unparsed');

/** One record, with what travels beside it. */
export class Item {
  /** What the last step gave. A loop collects it. */
  result: Json | undefined;
  /** A sink has taken it, so it does not go to stdout as well. */
  sent = false;
  /** The records of which this one is a batch. */
  members: Item[] | undefined;
  private parsed: unknown = UNPARSED;

  constructor(
    readonly text: Json,
    readonly origin: Origin,
    readonly line: number,
    readonly scope: Scope,
    readonly claim: Claim = NO_CLAIM,
  ) {}

  get value(): unknown {
    if (this.parsed === UNPARSED) this.parsed = parse(this.text);
    return this.parsed;
  }

  get meta(): object {
    return this.line ? { ...this.origin.meta, line: this.line } : this.origin.meta;
  }

  get place(): string | undefined {
    return (this.line ? `${this.origin.name}:${this.line}` : this.origin.name) || undefined;
  }

  /** A changed copy, under the same share of the claim. */
  with({ text = this.text, scope = this.scope, claim = this.claim, result, sent = this.sent }: Partial<Item>): Item {
    const item = new Item(text, this.origin, this.line, scope, claim);
    item.sent = sent;
    item.result = result ?? (text === this.text ? this.result : text);
    if (text === this.text) {
      item.parsed = this.parsed;
      item.members = this.members;
    }
    return item;
  }

  /** A copy for inner steps, so that what comes out of them has their result and no earlier one. */
  withoutResult(): Item {
    const item = this.with({});
    item.result = undefined;
    return item;
  }

  /** The same for one round of a loop, which has a place of its own in messages. */
  within(origin: Origin, scope: Scope): Item {
    const item = new Item(this.text, origin, 0, scope, this.claim);
    item.sent = this.sent;
    item.parsed = this.parsed;
    item.members = this.members;
    return item;
  }

  /** A copy that also sees these variables. */
  seeing(variables: Scope): Item {
    return this.with({ scope: { ...this.scope, ...variables } });
  }
}

const NOWHERE: Origin = { name: '', meta: {} };

/** A record that comes from no source, such as the one that a job starts with. */
export function blankItem(scope: Scope, text: Json = '{}'): Item {
  return new Item(text, NOWHERE, 0, scope);
}
