/**
 * Delivers a link's objects so that new credentials are read. linkerd-destination reads its Secret only when that is
 * created, and the controller reads its own only when the Link is created or its spec changes.
 */
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import type { ArgPath } from "../../core/args/paths";
import type { Manifest } from "../../core/kubernetes/manifest";
import { requirements } from "../../core/kubernetes/selectors";
import { linkObjects, type LinkSettings, type Remote } from "../../core/linkerd/link";
import { sha256 } from "../../core/pki/x509";
import { savedChild } from "../scope/record";
import type { Scope } from "../scope/scope";
import { annotated, type ObjectSpec } from "../targets/objects";

const SPEC_ARGS: ArgPath[] = [
  "selector",
  "remoteDiscoverySelector",
  "federatedServiceSelector",
  "excludedLabels",
  "excludedAnnotations",
  "gateway.addresses",
  "gateway.port",
];
const DESTINATION = "-destination-credentials";
/** With this, Flux deletes and recreates an object whose change the API server refuses. */
const FLUX_FORCE = { "kustomize.toolkit.fluxcd.io/force": "enabled" };

export function declareLinkObjects(scope: Scope, settings: LinkSettings, remote?: Remote, version?: string): void {
  const { target, marks, name, owner: parent } = scope;
  const objects = linkObjects(settings, remote, version, pulumi.runtime.unknownValue);
  const { data, metadata } = objects.destinationCredentials;
  const digest = remote && sha256(JSON.stringify([data, metadata.annotations])).slice(0, 16);
  // An export keeps the owner ID too, so that a stack that comes back from Flux still knows its objects.
  scope.ownerId();

  function own(object: ObjectSpec, suffix: string, more: pulumi.CustomResourceOptions = {}): pulumi.Resource[] {
    // What another has made, or what Pulumi has retained, is in the way of the creation.
    const clear = async (): Promise<[]> => (await (await scope.cluster())?.remove(object), []);
    const beforeCreate = settings.adopt || scope.component.retains ? scope.gate.hook(clear) : [];
    const recreated = { replacementTrigger: digest, deleteBeforeReplace: true, hooks: { beforeCreate } };
    return target.own(object, {
      name: name + suffix,
      parent,
      adopt: settings.adopt,
      stage: "links",
      ...recreated,
      ...more,
    });
  }

  function ownSecret(object: Manifest, suffix: string): pulumi.Resource[] {
    const secret = { ...object, data: pulumi.secret(data) };
    if (!scope.component.isExport) return own(secret, suffix);
    return own({ ...annotated(secret, FLUX_FORCE), immutable: true }, suffix);
  }

  const secrets = [
    ...ownSecret(objects.credentials, "-credentials"),
    ...ownSecret(objects.destinationCredentials, DESTINATION),
  ];
  if (remote) void warnOfStaleEndpoints(scope, objects.destinationCredentials);

  // Server-side apply cannot empty a selector: it leaves null, which the CRD refuses. So such a Link is made anew.
  const empty = Object.entries(settings.selectors).flatMap(([arg, terms]) => (requirements(terms).length ? [] : arg));
  let spec = objects.link.spec as object;
  if (scope.component.isExport) {
    // Flux cannot be made to do that. No selector means the same, and a stamp that no Service has changes the spec.
    const stamp = digest ? `linkerd.meshwright.io/credentials-${digest}` : pulumi.runtime.unknownValue;
    const kept = Object.entries(spec).filter(([field]) => !empty.includes(field));
    spec = { ...Object.fromEntries(kept), excludedAnnotations: [...settings.excludedAnnotations, stamp] };
  }
  const replacementTrigger = digest && [digest, ...empty].join();
  own({ ...objects.link, spec: marks.from(SPEC_ARGS, spec) }, "", { dependsOn: secrets, replacementTrigger });
}

/** linkerd-destination does not move its open subscriptions to the new credentials. */
async function warnOfStaleEndpoints(scope: Scope, { data, metadata }: Manifest): Promise<void> {
  const before = (await savedChild(scope, scope.name + DESTINATION))?.outputs;
  if (before && !isDeepStrictEqual(before.data, data)) {
    scope.gate.warn(
      "The link's credentials change. A proxy that already calls a flat or federated service keeps its last endpoints " +
        `until it asks again. After the update, run: kubectl -n ${metadata.namespace} rollout restart deploy/linkerd-destination`,
    );
  }
}
