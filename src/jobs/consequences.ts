/** The paths of finished calls, as a tree that tells whether any of them may have used the outcome of another call. */
export class Consequences {
  private readonly branches = new Map<string, Consequences>();
  /** The branches that are not items of a loop. Those know nothing of each other. */
  private readonly steps = new Set<string>();

  add([segment, ...rest]: string[]): void {
    if (segment === undefined || segment.startsWith('finalize')) return;
    if (rest[0] !== 'iteratee') this.steps.add(segment);
    const branch = this.branches.get(segment) ?? new Consequences();
    this.branches.set(segment, branch);
    branch.add(rest);
  }

  buildOn([segment, ...rest]: string[]): boolean {
    const others = this.steps.size - (this.steps.has(segment) ? 1 : 0);
    return others > 0 || this.branches.get(segment)?.buildOn(rest) === true;
  }
}
