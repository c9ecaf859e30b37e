/** What the remote cluster last gave, kept in the state for the updates that cannot read it. */
import * as pulumi from "@pulumi/pulumi";
import { qualifiedName } from "../../core/kubernetes/manifest";
import type { LinkSettings, Remote } from "../../core/linkerd/link";
import { keepRecord, lastRecord } from "../scope/record";
import type { Scope } from "../scope/scope";

/** The args that chose the cluster and the account. The kubeconfig is not among them, since its own credentials may be new on each run. */
function sourceOf({ clusterName, remote }: LinkSettings): string {
  const { context, namespace, multiclusterNamespace, serviceAccountName } = remote;
  return JSON.stringify([clusterName, context, namespace, multiclusterNamespace, serviceAccountName]);
}

/** Undefined unless the record has all that these settings need. */
export async function lastRemote(scope: Scope, settings: LinkSettings): Promise<Remote | undefined> {
  const keepers = await lastRecord(scope, `${scope.name}-remote`);
  if (keepers.source !== sourceOf(settings)) return undefined;
  const remote = JSON.parse(keepers.remote!) as Remote;
  const { gateway } = settings;
  if (!gateway) return remote;
  const isSame = remote.gateway?.service === qualifiedName({ metadata: gateway });
  return isSame && (gateway.addresses ?? remote.gateway.addresses).length > 0 ? remote : undefined;
}

export function recordRemote(scope: Scope, settings: LinkSettings, remote: Remote | undefined): void {
  const known = remote && { source: sourceOf(settings), remote: JSON.stringify(remote) };
  const keepers = pulumi.secret(scope.gate.after(known ?? (pulumi.unknown as never)));
  keepRecord(`${scope.name}-remote`, keepers, { parent: scope.owner, additionalSecretOutputs: ["keepers"] }, 8);
}
