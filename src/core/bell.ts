/** Wakes whoever waits for some state to change. */
export class Bell {
  private waiting: (() => void)[] = [];

  ring(): void {
    if (this.waiting.length === 0) return;
    const woken = this.waiting;
    this.waiting = [];
    for (const wake of woken) wake();
  }

  next(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  async until(condition: () => unknown): Promise<void> {
    while (!condition()) await this.next();
  }
}
