export interface Link<T> {
  /** Nothing once it has been removed. */
  value: T | undefined;
  previous: Link<T>;
  next: Link<T>;
}

/**
 * The things in flight, oldest first. A Set that gains and loses a member for every record keeps its old tables, and so
 * its old members, alive until a full collection.
 */
export class Ring<T> {
  size = 0;
  private readonly head = { value: undefined, previous: undefined, next: undefined } as unknown as Link<T>;

  constructor() {
    this.head.previous = this.head.next = this.head;
  }

  get first(): T | undefined {
    return this.head.next.value;
  }

  add(value: T): Link<T> {
    const { head } = this;
    const link = { value, previous: head.previous, next: head };
    head.previous = link.previous.next = link;
    this.size++;
    return link;
  }

  /** False if it was not there. */
  remove(link: Link<T> | undefined): boolean {
    if (link?.value === undefined) return false;
    link.previous.next = link.next;
    link.next.previous = link.previous;
    // A dead link in old memory would keep its successors alive, and they theirs.
    link.next = link.previous = this.head;
    link.value = undefined;
    this.size--;
    return true;
  }

  shift(): T | undefined {
    const { first } = this;
    this.remove(this.head.next);
    return first;
  }

  /** To remove members on the way, spread it first. */
  *[Symbol.iterator](): Generator<T> {
    for (let link = this.head.next; link !== this.head; link = link.next) yield link.value as T;
  }
}
