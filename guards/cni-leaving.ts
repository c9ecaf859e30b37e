import type { ClusterReader } from "../cluster/cluster";
import { readConfig, readDataPlane } from "../cluster/rotation";
import type { Settings } from "../core/args/defaults";
import { coreRef } from "../core/kubernetes/manifest";
import { POD_SECURITY_LABEL } from "../core/linkerd/names";
import { count, type Problem, when } from "../core/problems";
import { configuredValue } from "../core/rotation/live";
import { restartCommands } from "../core/rotation/words";
import { ownedObjectOf } from "../core/state";
import type { Guard } from "./guard";

export const cniLeaving: Guard<"mesh"> = {
  name: "cni-leaving",
  refuses: "Removing the CNI plugin while pods need it, or while Pod Security would refuse the init container.",
  about: "mesh",
  reads: () => ["values.cniEnabled"],
  async judge(settings, evidence) {
    const { enabled } = settings.extensions.cni;
    if (enabled && settings.controlPlane.values.cniEnabled === true) return [];
    const saved = (await evidence.state()).own.filter(({ lineage }) => lineage.includes("linkerd:index:Cni$"));
    if (!saved.flatMap(ownedObjectOf).some(({ kind }) => kind === "DaemonSet")) return [];
    return (enabled ? privilegeProblems : relianceProblems)(await evidence.cluster(), settings);
  },
};

const KEEP_PLUGIN = "Keep the extension, and set controlPlane.values.cniEnabled to false";

/** A pod without the init container gets its traffic redirected only by the plugin, each time that its node starts it. */
async function relianceProblems(cluster: ClusterReader, { namespace }: Settings): Promise<Problem[]> {
  const config = await readConfig(cluster, namespace);
  if (configuredValue(config, "cniEnabled") === "true")
    return when(
      true,
      "extensions.cni",
      `the injector still counts on the plugin. ${KEEP_PLUGIN} for one update, and restart the meshed workloads.`,
    );
  const relying = (await readDataPlane(cluster, namespace)).proxies
    .filter(({ hasInit }) => !hasInit)
    .map(({ workload }) => workload);
  const message = `${count(relying.length, "pod")} still need the plugin. ${KEEP_PLUGIN} until these have restarted:\n${restartCommands(relying)}`;
  return when(relying.length > 0, "extensions.cni", message);
}

/** The init container that takes the plugin's place needs capabilities that only `privileged` allows. */
async function privilegeProblems(cluster: ClusterReader, { namespace, extensions }: Settings): Promise<Problem[]> {
  const config = await readConfig(cluster, namespace);
  if (configuredValue(config, "cniEnabled") !== "true") return [];
  const ours = [namespace, ...Object.values(extensions).flatMap((one) => (one.enabled ? one.namespace : []))];
  const { proxies } = await readDataPlane(cluster, namespace);
  const meshed = [...new Set(proxies.map(({ workload }) => workload.namespace))].filter((name) => !ours.includes(name));
  const found = await Promise.all(meshed.map((name) => cluster.get(coreRef("Namespace", name))));
  const strict = found.flatMap((one) =>
    /^(baseline|restricted)$/.test(one?.metadata.labels?.[POD_SECURITY_LABEL] ?? "") ? one!.metadata.name : [],
  );
  const command = `kubectl label --overwrite namespace ${strict.join(" ")} ${POD_SECURITY_LABEL}=privileged`;
  return when(
    strict.length > 0,
    "controlPlane.values.cniEnabled",
    `false gives meshed pods an init container that Pod Security would refuse. Keep the plugin, or first run:\n${command}`,
  );
}
