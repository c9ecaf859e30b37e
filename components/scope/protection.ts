/** `deletionProtection` works through the engine, so it holds when the component's own code does not run. */
import * as pulumi from "@pulumi/pulumi";
import { meshedWorkloads } from "../../cluster/rotation";
import { count } from "../../core/problems";
import { ifSeen } from "../../guards/guard";
import type { Scope } from "./scope";

const MOST_WORKLOADS = 20;

/** The engine deletes neither a protected resource nor what that depends on. A component is never replaced. */
class DeletionProtection extends pulumi.ComponentResource {
  /** Under `refresh --run-program`, the engine fails on the outputs of a component that depends on something new. */
  protected override registerOutputs(): void {}
}

export async function declareProtection(scope: Scope, isOn: boolean): Promise<void> {
  const { name, owner, gate } = scope;
  // `dependsOn` a component does not reach the objects of its charts.
  const dependsOn = [gate.passed.then(() => []), owner, ...scope.resources];
  // Pulumi's refusal has fixed words, so the name carries the advice.
  const advice = `${name}-is-protected-until-an-update-sets-deletionProtection-to-false`;
  new DeletionProtection("linkerd:index:DeletionProtection", advice, {}, {
    parent: owner,
    protect: isOn,
    dependsOn,
  } as never);

  const [mesh] = scope.evidence.declared("install");
  const last = (await scope.history).self?.outputs.given as { deletionProtection?: boolean } | undefined;
  if (isOn || !mesh || !last || last.deletionProtection === false) return;
  const pods = await ifSeen(scope.sources.cluster().then((cluster) => meshedWorkloads(cluster, mesh.namespace)));
  const names = [...new Set(pods?.map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`))].sort();
  if (pods?.length === 0) return;
  const still = pods
    ? `These ${count(names.length, "workload")} are still meshed: ${names.slice(0, MOST_WORKLOADS).join(", ")}${names.length > MOST_WORKLOADS ? ", …" : ""}.`
    : "The pods cannot be listed, so some may still be meshed.";
  gate.warn(`deletionProtection is now off. ${still} Without the control plane, a proxy stops working within a day.`);
}
