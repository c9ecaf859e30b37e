/** Updates and restarts over several stacks, in turns, until every rotation is done. */
import { setTimeout as sleep } from "node:timers/promises";
import { ClusterError } from "../cluster/cluster";
import type { RotationBlocker, RotationProgress } from "../core/rotation/progress";
import { describeDuration, MINUTE, SECOND } from "../core/time";
import type { Homes } from "./homes";
import type { DeployedMesh } from "./meshes";
import { EXIT, progress, Stop } from "./output";
import { isHeld, Pace, stands } from "./pace";
import { restartLines } from "./restart";
import { nameOf, type RestartSettings } from "./restarts";
import type { DrivenStack } from "./stack";

export interface FleetSettings extends Pick<RestartSettings, "yes" | "parallel" | "readySeconds" | "trialNamespace"> {
  readonly pollSeconds: number;
  readonly timeoutMinutes: number;
}

/** What is known of one stack. */
export interface Member {
  readonly stack: DrivenStack;
  readonly pace: Pace;
  meshes: DeployedMesh[];
  /** Whether `meshes` is from an update of this run, with none failed since. */
  isCurrent: boolean;
  failures: number;
  /** Why its last update did not go through. */
  failure?: string;
  look: Look;
}

/** What a stack's clusters showed last. */
interface Look {
  isDown: boolean;
  /** What has yet to restart, as a rotation's blockers name it. */
  readonly stale: Set<string>;
  readonly troubles: string[];
}

const MOST_FAILURES = 3;
/** A proxy of another version, or a pod without one, holds up no rotation. */
const ROTATING = ["trust", "certificate"] as const;

const blankLook = (): Look => ({ isDown: false, stale: new Set(), troubles: [] });
const setsOf = ({ rotation }: DeployedMesh): [string, RotationProgress][] => Object.entries(rotation ?? {});
const rotationsOf = ({ meshes }: Member): RotationProgress[] => meshes.flatMap(setsOf).map(([, one]) => one);
const phasesOf = (member: Member): string => String(rotationsOf(member).map(({ phase }) => phase));
const blockersOf = (member: Member): RotationBlocker[] => rotationsOf(member).flatMap(({ blockers }) => blockers);

export function memberOf(stack: DrivenStack, meshes: DeployedMesh[], { pollSeconds }: FleetSettings): Member {
  return { stack, meshes, pace: new Pace(pollSeconds * SECOND), isCurrent: false, failures: 0, look: blankLook() };
}

export function isDone(member: Member): boolean {
  return member.isCurrent && rotationsOf(member).every(({ done }) => done);
}

/** What it waits for, besides its meshes' blockers. */
export function troublesOf({ failure, look }: Member): string[] {
  return [...(failure ? [failure] : []), ...look.troubles];
}

export function waitsOf(member: Member): string[] {
  const lines = [...blockersOf(member).map(({ message }) => message), ...troublesOf(member)];
  return lines.map((line) => `${member.stack.title}: ${line}`);
}

export class Fleet {
  private restarts = 0;
  private said = "";

  constructor(
    private readonly members: readonly Member[],
    private readonly homes: Homes,
    private readonly settings: FleetSettings,
  ) {}

  async preview(): Promise<void> {
    for (const member of this.members) {
      progress(`${member.stack.title}: pulumi preview`);
      // It may need what an earlier stack has yet to make.
      progress(await member.stack.preview().catch((error: Stop) => error.message));
      await this.visit(member, true);
    }
  }

  async run(): Promise<void> {
    const { members, settings } = this;
    const deadline = Date.now() + settings.timeoutMinutes * MINUTE;
    for (;;) {
      const before = this.picture();
      for (const member of members) if (this.isDue(member)) await this.update(member);
      for (const member of members) await this.visit(member, member.isCurrent);
      if (members.every((member) => isDone(member) && troublesOf(member).length === 0)) return;

      if (Date.now() > deadline)
        throw new Stop(
          `Not done after ${describeDuration(settings.timeoutMinutes * MINUTE)}. Run it again to go on.`,
          EXIT.needsDoing,
        );
      // In a large or slow fleet some stack is always due again, although nothing moves.
      const isIdle = !members.some((member) => this.isDue(member));
      if (isIdle || before === this.picture()) this.sayWaits();
      if (isIdle) await this.pause(deadline);
    }
  }

  private isDue(member: Member): boolean {
    const { isCurrent, look, pace } = member;
    if (isDone(member) || (isCurrent && isHeld(rotationsOf(member), look.stale, Date.now()))) return false;
    return pace.isDue(this.picture(), Date.now());
  }

  /** It changes with whatever may let an update move. */
  private picture(): string {
    const each = this.members.map((member) => {
      const { isCurrent, look } = member;
      const standing = blockersOf(member).filter((one) => stands(one, look.stale, Date.now()));
      return [isCurrent, look.isDown, phasesOf(member), standing.length, look.stale.size > 0];
    });
    return JSON.stringify([this.restarts, each]);
  }

  private sayWaits(): void {
    const waits = this.members.flatMap(waitsOf).join("\n");
    if (waits !== this.said) progress(`${(this.said = waits)}\nWaiting.`);
  }

  /** For the polling interval, or until a timed wait is over. */
  private async pause(deadline: number): Promise<void> {
    const now = Date.now();
    const ends = this.members.flatMap(blockersOf).map(({ until }) => Date.parse(until ?? "") + SECOND);
    await sleep(Math.min(now + this.settings.pollSeconds * SECOND, deadline, ...ends.filter((end) => end > now)) - now);
  }

  private async update(member: Member): Promise<void> {
    const { stack } = member;
    // The current context may have been switched meanwhile. An unread cluster is no bar: the update may bring new credentials.
    await this.isReachable(member);
    const before = phasesOf(member);
    progress(`${stack.title}: pulumi up`);
    const failure = await stack.up(!member.isCurrent);
    // Also after a failure, where it shows whether the backend is to blame.
    const state = await stack.meshes().catch(messageOf(Stop));
    member.isCurrent = !failure && typeof state !== "string";
    if (typeof state === "string") member.failure = state;
    else if (failure?.kind === "locked") member.failure = "Another update is running. If none is, run `pulumi cancel`.";
    else if (failure) await this.excuse(member, failure.output);
    else this.accept(member, state);

    const isFree = rotationsOf(member).some(({ done, blockers }) => !done && blockers.length === 0);
    member.pace.tried(this.picture(), Date.now(), isFree && before !== phasesOf(member));
  }

  private accept(member: Member, meshes: DeployedMesh[]): void {
    const { title } = member.stack;
    Object.assign(member, { meshes, failures: 0, failure: undefined });
    for (const mesh of meshes) {
      if (!mesh.rotation)
        throw new Stop(`${title}: ${mesh.name} has no output rotation. Upgrade this package in its program.`);
      const phases = setsOf(mesh).map(([set, { phase }]) => `${set} ${phase}`);
      progress(`${title}: ${mesh.name}: ${phases.join(", ")}`);
    }
    const edit = blockersOf(member).find(({ kind }) => kind === "edit");
    if (edit)
      throw new Stop(
        `${title} rotates by hand. Set rotation.automatic, the new signer, and retire on the old root. Or go on by hand: ${edit.message}`,
        EXIT.needsDoing,
      );
  }

  /** A cluster that is down, and an earlier stack, are waited for. Any other failure may pass, but not again and again. */
  private async excuse(member: Member, output: string): Promise<void> {
    const earlier = this.members.slice(0, this.members.indexOf(member));
    const isOwn = earlier.every(({ isCurrent }) => isCurrent) && (await this.isReachable(member));
    if (isOwn && ++member.failures >= MOST_FAILURES)
      throw new Stop(`The update of ${member.stack.title} fails:\n${output}`, EXIT.needsDoing);
    member.failure = `Its update failed, and will be tried again:\n${output}`;
  }

  private async isReachable({ stack, meshes }: Member): Promise<boolean> {
    for (const { home } of meshes) {
      const found = home && (await this.homes.reach(stack.title, home).catch(messageOf(ClusterError)));
      if (typeof found === "string") return false;
    }
    return true;
  }

  /** Sees whether its clusters are there, and if asked restarts what is stale in them. */
  private async visit(member: Member, mayRestart: boolean): Promise<void> {
    const look = (member.look = blankLook());
    for (const { home, name, propagationSeconds } of member.meshes) {
      if (!home) continue;
      const title = member.meshes.length > 1 ? `${member.stack.title}/${name}` : member.stack.title;
      const found = await (
        mayRestart
          ? this.homes.restart(title, home, { ...this.settings, propagationSeconds, reasons: ROTATING })
          : this.homes.reach(title, home).then(() => undefined)
      ).catch(messageOf(ClusterError));
      if (typeof found === "string") {
        look.isDown = true;
        look.troubles.push(`Its cluster cannot be read: ${found}.`);
      } else if (found) {
        if (!this.settings.yes) progress(restartLines(title, found).join("\n"));
        if (found.stopped) throw new Stop(`${title}: ${found.stopped}. Then run this again.`, EXIT.needsDoing);
        const left = found.workloads.filter(({ result }) => result === "held" || result === "cannot");
        look.troubles.push(...left.map((one) => `${nameOf(one)} has not restarted: ${one.note}.`));
        for (const blocking of left.flatMap(({ blocksAs }) => blocksAs)) look.stale.add(blocking);
        this.restarts += found.workloads.filter(({ result }) => result === "restarted").length;
      }
    }
  }
}

/** Turns one kind of error into its message. */
function messageOf(kind: new (message: string) => Error): (error: unknown) => string {
  return (error) => {
    if (error instanceof kind) return error.message;
    throw error;
  };
}
