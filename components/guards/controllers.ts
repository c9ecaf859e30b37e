/** Other controllers that write one of our Secrets or ConfigMaps, or would take it with them. */
import type * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../cluster/cluster";
import { describeObject, isSameObject, type Manifest, type ObjectRef } from "../../core/kubernetes/manifest";
import { CERT_MANAGER_API, progressOf, requestOf } from "../../core/pki/cert-manager";
import { type Problem, when } from "../../core/problems";
import { beforeChange } from "../scope/hooks";
import type { Scope } from "../scope/scope";
import { objectOf, READ_FROM_STATE } from "../scope/state";
import { bearsMark, whenLive } from "../targets/cluster/adoption";

const CERTIFICATE_ANNOTATION = "cert-manager.io/certificate-name";

/** Refuses to take an object from a controller that still fills it. One that comes later gets a warning, so renewal goes on. */
export async function controllerProblems(
  scope: Scope,
  cluster: Cluster,
  object: ObjectRef,
  isDeclared: (other: ObjectRef) => boolean,
): Promise<Problem[]> {
  const live = await cluster.get(object);
  if (!live) return [];
  const { name, namespace, annotations, ownerReferences = [] } = live.metadata;
  const owners = ownerReferences as { apiVersion: string; kind: string; name: string }[];
  const certificate = annotations?.[CERTIFICATE_ANNOTATION];
  const named = [
    ...owners,
    ...(certificate ? [{ apiVersion: CERT_MANAGER_API, kind: "Certificate", name: certificate }] : []),
  ];
  const refs = named.map(({ apiVersion, kind, name }) => ({ apiVersion, kind, metadata: { name, namespace } }));
  const found = await Promise.all(refs.filter((ref) => !isDeclared(ref)).map((ref) => cluster.get(ref)));
  const rival = found.find((one) => one && ((one.spec as { secretName?: string })?.secretName ?? name) === name);
  if (!rival) return [];

  const path = describeObject(live);
  const group = rival.apiVersion.split("/")[0];
  const { revision } = progressOf(rival);
  const commands = [
    `kubectl -n ${namespace} delete ${rival.kind.toLowerCase()}.${group} ${rival.metadata.name} --cascade=orphan`,
    // Left behind, it would stand in the way of a later Certificate of the same name.
    ...(revision > 0
      ? [
          `kubectl -n ${namespace} delete certificaterequest ${requestOf(rival, revision).metadata.name} --ignore-not-found`,
        ]
      : []),
  ];
  const fix = `this keeps the ${live.kind}:\n${commands.join("\n")}`;
  const recorded = (await scope.history).own.flatMap(objectOf);
  if (recorded.some((one) => isSameObject(one, rival))) {
    const isOwned = owners.some((owner) => owner.kind === rival.kind);
    return [
      ...when(
        isOwned,
        path,
        `would be deleted along with ${describeObject(rival)}, which owns it. Delete that first; ${fix}`,
      ),
      ...when(
        !cluster.isLive,
        path,
        `can be taken back from cert-manager only in the live cluster. Unset ${READ_FROM_STATE}.`,
      ),
    ];
  }
  const message = `is still written by ${describeObject(rival)} (${group}), and the two would overwrite each other. Stop that first; ${fix}`;
  if (!(await bearsMark(scope, live))) return [{ path, message }];
  scope.warn(`${path} ${message}`);
  return [];
}

const TAKEN_BACK_ANNOTATION = "linkerd.meshwright.io/taken-back";

/**
 * Options for the patch that fills a Secret. Pulumi deletes a Certificate last, and until then cert-manager would put
 * its own certificate back over ours. The annotation makes the patch apply again after a switch that was left half done.
 */
export function takingBackFromCertManager(scope: Scope, name: string, secret: ObjectRef): pulumi.CustomResourceOptions {
  const certificate = { apiVersion: CERT_MANAGER_API, kind: "Certificate", metadata: secret.metadata };
  const former = async (): Promise<Manifest | undefined> =>
    (await scope.history).own.flatMap(objectOf).find((one) => isSameObject(one, certificate));
  const marking = whenLive(scope, secret, async ({ metadata }) => {
    const mark = (await former())?.metadata.uid ?? metadata.annotations?.[TAKEN_BACK_ANNOTATION];
    return mark ? { annotations: { [TAKEN_BACK_ANNOTATION]: String(mark) } } : undefined;
  });
  const stopRenewal = async (): Promise<void> => {
    const cluster = await scope.target.cluster();
    if (cluster?.isLive && (await former())) await cluster.remove(certificate);
  };
  return { transforms: [marking], hooks: beforeChange(stopRenewal) };
}
