import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { holds } from "../../core/args/structure";
import { invokeRaw, READ_STATE } from "../../core/sdk-internals";
import { revealed } from "../../core/secrets";
import { partsOf, type Saved } from "../../core/state";

/** A `file://` backend fails a read for the moment in which the engine saves, and any other backend may have a fault. */
const PAUSES_MS = [50, 100, 200, 400, 800, 1600, 3200];

/** The resources in this stack's state. */
export async function readState(): Promise<Saved[]> {
  const [organization, stack] = [pulumi.getOrganization(), pulumi.getStack()];
  const ask = (stackName: string): Promise<unknown> => invokeRaw(pulumi.runtime, READ_STATE, { stackName });
  const attempt = (): Promise<unknown> =>
    ask(`${organization}/${pulumi.getProject()}/${stack}`).catch((error: unknown) =>
      // A self-managed backend with the old layout knows its stacks only by their short names.
      organization === "organization" ? ask(stack) : Promise.reject(error),
    );
  const answer = await PAUSES_MS.reduce((last, pause) => last.catch(() => sleep(pause).then(attempt)), attempt());
  const resources = (answer as { outputs?: Record<string, Pick<Saved, "type" | "outputs">> }).outputs ?? {};
  return Object.entries(resources).map(([urn, { type, outputs }]) => ({
    ...partsOf(urn),
    urn,
    type,
    outputs: revealed(outputs) as Saved["outputs"],
    secrets: Object.keys(outputs).filter((name) => holds(outputs[name], pulumi.runtime.isRpcSecret)),
  }));
}
