import type * as pulumi from "@pulumi/pulumi";
import { isSameObject, type Manifest, type ObjectRef } from "../../../core/kubernetes/manifest";
import { CERT_MANAGER_API } from "../../../core/pki/cert-manager";
import { objectOf } from "../../../core/state";
import type { Scope } from "../../scope/scope";
import { whenLive } from "./adoption";

const TAKEN_BACK_ANNOTATION = "linkerd.meshwright.io/taken-back";

/**
 * Options for the patch that fills a Secret. Pulumi deletes a Certificate last, and until then cert-manager would put
 * its own certificate back. The annotation makes the patch apply again after a switch that was left half done.
 */
export function takingBackFromCertManager(scope: Scope, secret: ObjectRef): pulumi.CustomResourceOptions {
  const certificate = { apiVersion: CERT_MANAGER_API, kind: "Certificate", metadata: secret.metadata };
  const former = async (): Promise<Manifest | undefined> =>
    (await scope.history).own.flatMap(objectOf).find((one) => isSameObject(one, certificate));
  const stamping = whenLive(scope, secret, async ({ metadata }) => {
    const stamp = (await former())?.metadata.uid ?? metadata.annotations?.[TAKEN_BACK_ANNOTATION];
    return stamp ? { annotations: { [TAKEN_BACK_ANNOTATION]: String(stamp) } } : undefined;
  });
  const stopRenewal = scope.gate.hook(async () => {
    if (await former()) await (await scope.cluster())?.remove(certificate);
    return [];
  });
  return { transforms: [stamping], hooks: { beforeCreate: stopRenewal, beforeUpdate: stopRenewal } };
}
