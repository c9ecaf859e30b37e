/** When `rotate` runs a stack's next update. An update is slow and locks the stack, so none runs that cannot move. */
import type { RotationBlocker, RotationProgress } from "../core/rotation/progress";

/** The longest time between two tries, in polling intervals. */
const MOST_POLLS = 10;

/** Whether it is known to hold still. `stale` are the workloads, as blockers name them, that the cluster was last seen to have. */
export function stands(blocker: RotationBlocker, stale: ReadonlySet<string>, now: number): boolean {
  const { kind, peer, until, workloads = [] } = blocker;
  if (until && Date.parse(until) < now) return false;
  return kind === "wait" || (!peer && workloads.some((name) => stale.has(name)));
}

/** Whether every rotation that is not done has a blocker that stands. */
export function isHeld(rotations: readonly RotationProgress[], stale: ReadonlySet<string>, now: number): boolean {
  const open = rotations.filter(({ done }) => !done);
  return open.length > 0 && open.every(({ blockers }) => blockers.some((one) => stands(one, stale, now)));
}

/** For what only an update can see, such as a lock or a peer: it tries once something has changed, or ever less often. */
export class Pace {
  private picture?: string;
  private tries = 0;
  private next = 0;

  constructor(private readonly poll: number) {}

  /** `picture` is all that can be seen of the fleet, as text. */
  isDue(picture: string, now: number): boolean {
    return picture !== this.picture || now >= this.next;
  }

  /** After an update. `canGoOn` says that it has moved, and named nothing that the next must wait for. */
  tried(picture: string, now: number, canGoOn: boolean): void {
    this.tries = picture === this.picture ? this.tries + 1 : 0;
    this.picture = picture;
    this.next = canGoOn ? now : now + this.poll * Math.min(2 ** this.tries, MOST_POLLS);
  }
}
