/** What a run can read of a link's two clusters. */
import type * as pulumi from "@pulumi/pulumi";
import { readInstalled, readRemote, type RemoteReading } from "../../cluster/link-ends";
import type { LinkSettings } from "../../core/linkerd/link";
import { when } from "../../core/problems";
import { certificatesIn } from "../../core/rotation/live";
import type { LinkEnds } from "../../guards/declarations";
import { peek } from "../scope/inputs";
import { onRealEngine } from "../run/engine";
import type { Scope } from "../scope/scope";
import { lastRemote } from "./record";

/** The args that stay Outputs throughout. */
export interface LinkInputs {
  readonly kubeconfig?: pulumi.Input<string>;
  readonly trustAnchorsPem?: pulumi.Input<string>;
}

export async function readEnds(scope: Scope, settings: LinkSettings, inputs: LinkInputs): Promise<LinkEnds> {
  if (scope.component.isExport && inputs.trustAnchorsPem === undefined) return { anchors: "not given" };
  if (!onRealEngine()) return {};
  // The owner is registered after its dependencies, which may be the two meshes.
  await peek(scope.owner.urn);
  const cluster = scope.marks.isUnknown("namespace", "multiclusterNamespace") ? undefined : await scope.cluster();
  const [here, there, last, pem] = await Promise.all([
    cluster && readInstalled(cluster, settings.namespace),
    readThere(scope, settings, inputs),
    lastRemote(scope, settings),
    peek(inputs.trustAnchorsPem),
  ]);
  return { here, there, last, anchors: pem === undefined ? undefined : certificatesIn(pem) };
}

async function readThere(scope: Scope, settings: LinkSettings, inputs: LinkInputs): Promise<RemoteReading | undefined> {
  const arrived = await peek({ kubeconfig: inputs.kubeconfig });
  if (!arrived && scope.evidence.isPreview) return void scope.gate.noteUnknown("remote.kubeconfig");
  if (scope.marks.isUnknown("remote", "gateway", "namespace", "multiclusterNamespace")) return undefined;
  // A kubeconfig that turns out empty must not lead to whichever cluster is current.
  if (inputs.kubeconfig !== undefined && !arrived?.kubeconfig)
    return { problems: when(true, "remote.kubeconfig", "is empty. Give a kubeconfig's path or text.") };
  return readRemote({ kubeconfig: arrived?.kubeconfig, context: settings.remote.context }, settings);
}
