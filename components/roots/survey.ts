import * as pulumi from "@pulumi/pulumi";
import { PeerReader } from "../../cluster/peers";
import { Survey } from "../../cluster/survey";
import { certificatesIn } from "../../core/rotation/live";
import { recordIn } from "../../core/state";
import type { MeshSettings } from "../scope/args";
import { peek } from "../scope/inputs";
import type { Scope } from "../scope/scope";

/** The one survey that a scope's parts share. It throws `Unseen` where there is no cluster to see. */
export function surveyOf(scope: Scope, settings: MeshSettings): Promise<Survey> {
  return (scope.survey ??= start(scope, settings));
}

async function start(scope: Scope, settings: MeshSettings): Promise<Survey> {
  const [cluster, { own }] = await Promise.all([scope.sources.running(settings.rotation.observe), scope.history]);
  const pinned = own.flatMap((resource) => certificatesIn(recordIn(resource).certPem));
  const readers = Object.entries(settings.rotation.peers).map(async ([name, peer]) => {
    const { context, namespace = settings.namespace } = peer;
    const arrived = await peek({ kubeconfig: peer.kubeconfig });
    if (pulumi.runtime.isDryRun() && (!arrived || scope.marks.isUnknown(`rotation.peers.${name}`))) {
      if (!arrived) scope.gate.noteUnknown(`rotation.peers.${name}.kubeconfig`);
      return [];
    }
    // One that turns out empty must not lead to whichever cluster is current.
    const kubeconfig = peer.kubeconfig === undefined ? undefined : arrived?.kubeconfig || "(empty)";
    return [new PeerReader(name, namespace, { kubeconfig, context })];
  });
  return new Survey(cluster, settings, (await Promise.all(readers)).flat(), pinned);
}
