/** `meshwright rotate`. It keeps nothing between runs: the stacks and the clusters say where things stand. */
import { Fleet, type FleetSettings, isDone, type Member, memberOf, troublesOf, waitsOf } from "./fleet";
import { Homes } from "./homes";
import { EXIT, print, printJson, Stop, table } from "./output";
import { DrivenStack } from "./stack";

export interface RotateFlags extends FleetSettings {
  readonly stack: string[];
  readonly cwd: string;
  readonly policyPack?: string[];
  readonly json?: boolean;
}

export async function rotate(flags: RotateFlags): Promise<number> {
  const members: Member[] = [];
  for (const title of new Set(flags.stack)) {
    const stack = await DrivenStack.open(title, flags.cwd, flags.policyPack ?? []);
    members.push(memberOf(stack, await stack.meshes(), flags));
  }
  if (members.every(({ meshes }) => meshes.length === 0))
    throw new Stop("None of these stacks has a deployed Mesh. Run `pulumi up` for a first install.");

  // One without a mesh is there for its roots, which the others need first.
  members.sort((a, b) => Math.sign(a.meshes.length) - Math.sign(b.meshes.length));

  const fleet = new Fleet(members, new Homes(), flags);
  let stopped: Stop | undefined;
  await (flags.yes ? fleet.run() : fleet.preview()).catch((error: unknown) => {
    if (!(error instanceof Stop)) throw error;
    stopped = error;
  });
  report(members, flags, stopped);
  return stopped?.code ?? (flags.yes ? EXIT.well : EXIT.needsDoing);
}

function report(members: readonly Member[], flags: RotateFlags, stopped?: Stop): void {
  const stacks = members.map((member) => ({
    stack: member.stack.title,
    done: isDone(member) && troublesOf(member).length === 0,
    meshes: member.meshes.map(({ name, rotation }) => ({ name, rotation })),
    troubles: troublesOf(member),
  }));
  if (flags.json) return printJson({ stacks, stopped: stopped?.message });
  const rows = members.flatMap(({ stack, meshes }) =>
    meshes.map(({ name, rotation }) => [
      stack.title,
      name,
      rotation?.trustAnchors?.phase ?? "-",
      rotation?.webhookAuthorities?.phase ?? "-",
    ]),
  );
  const waits = members.flatMap(waitsOf);
  const end = flags.yes
    ? "Every rotation is done."
    : "Nothing has changed. With --yes, this runs `pulumi up` and the restarts until every rotation is done.";
  print(...table(["STACK", "MESH", "TRUST ANCHORS", "WEBHOOK CAS"], rows), ...waits, stopped?.message ?? end);
}
