/** Delivery through Git: what a stack with `export` has in place of a cluster. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Run } from "../components/run/run";
import { releaseCommands } from "../core/export/release";
import { count, refuse, when } from "../core/problems";
import { objectOf } from "../core/state";

/** It renders charts and nothing else. The empty kubeconfig keeps it from finding the user's current cluster. */
export function offlineProvider(): k8s.Provider {
  return new k8s.Provider("offline", { kubeconfig: "{}" });
}

/** Rejects if the stack's state holds live objects. The program no longer declares them, so Pulumi would delete them. */
export async function requireNoLiveObjects(context: string | undefined): Promise<void> {
  const resources = (await Run.current().state()) ?? [];
  const live = resources.flatMap(objectOf);
  const owned = resources.filter(({ type }) => !type.endsWith("Patch")).flatMap(objectOf);
  const provider = `urn:pulumi:${pulumi.getStack()}::${pulumi.getProject()}::pulumi:providers:kubernetes::cluster`;
  const message = [
    `this stack has deployed ${count(live.length, "object")} to a cluster, and exporting would delete them there. ` +
      "Remove export, or hand them over to Flux: take Pulumi's name off their fields, and make it forget them. " +
      "They keep running, and the stack keeps its certificates:",
    ...releaseCommands(owned, context),
    `pulumi state delete '${provider}' --target-dependents --force`,
  ];
  refuse(`The config of stack "${pulumi.getStack()}"`, when(live.length > 0, "export", message.join("\n")));
}
