/** The paths of finished calls, as a tree that tells whether any of them may have used the outcome of another call. */
export class Consequences {
  private readonly branches = new Map<string, Consequences>();
  /** Its branches are the items of a loop, which know nothing of each other. */
  private isLoop = false;

  add([segment, ...rest]: string[]): void {
    if (segment === undefined || segment.startsWith('finalize')) return;
    this.isLoop = rest[0] === 'iteratee';
    const branch = this.branches.get(segment) ?? new Consequences();
    this.branches.set(segment, branch);
    branch.add(rest);
  }

  buildOn([segment, ...rest]: string[]): boolean {
    const own = this.branches.get(segment);
    return (!this.isLoop && this.branches.size > (own ? 1 : 0)) || own?.buildOn(rest) === true;
  }
}
