/** Other controllers that write one of our Secrets or ConfigMaps, or would take it with them. */
import type { Cluster } from "../../cluster/cluster";
import { describeObject, isSameObject, type ObjectRef } from "../../core/kubernetes/manifest";
import { CERT_MANAGER_API } from "../../core/pki/cert-manager";
import { type Problem, when } from "../../core/problems";
import { Scope } from "../scope/scope";
import { objectOf } from "../scope/state";
import { bearsMark } from "../targets/cluster/adoption";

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
  const recorded = (await scope.history).own.flatMap(objectOf);
  if (recorded.some((one) => isSameObject(one, rival))) {
    const release = `kubectl -n ${namespace} patch ${live.kind.toLowerCase()} ${name} -p '{"metadata":{"ownerReferences":null}}'`;
    const message = `would be deleted along with ${describeObject(rival)}, which owns it. First run:\n${release}`;
    return when(
      owners.some((owner) => owner.kind === rival.kind),
      path,
      message,
    );
  }
  const group = rival.apiVersion.split("/")[0];
  const message =
    `is still written by ${describeObject(rival)} (${group}), and the two would overwrite each other. ` +
    `Stop that first; this keeps the ${live.kind}:\n` +
    `kubectl -n ${namespace} delete ${rival.kind.toLowerCase()}.${group} ${rival.metadata.name} --cascade=orphan`;
  if (!(await bearsMark(scope, live))) return [{ path, message }];
  scope.warn(`${path} ${message}`);
  return [];
}
