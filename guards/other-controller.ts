import { describeObject, isSameObject, type Manifest } from "../core/kubernetes/manifest";
import { isOwnedBy } from "../core/kubernetes/ownership";
import { CERT_MANAGER_API, commandsToStop } from "../core/pki/cert-manager";
import { when } from "../core/problems";
import { objectOf } from "../core/state";
import { type Guard, warnIf } from "./guard";

const CERTIFICATE_ANNOTATION = "cert-manager.io/certificate-name";

/** A controller that comes after the stack gets a warning, so that renewal goes on. */
export const otherController: Guard<"data"> = {
  name: "other-controller",
  refuses: "Taking a Secret or ConfigMap from a controller that still fills it, or that would delete it.",
  about: "data",
  async judge({ object }, evidence) {
    const cluster = await evidence.cluster();
    const live = await cluster.get(object);
    if (!live) return [];
    const { name, namespace, annotations, ownerReferences = [] } = live.metadata;
    const owners = ownerReferences as { apiVersion: string; kind: string; name: string }[];
    const certificate = annotations?.[CERTIFICATE_ANNOTATION];
    const refs = [
      ...owners,
      ...(certificate ? [{ apiVersion: CERT_MANAGER_API, kind: "Certificate", name: certificate }] : []),
    ]
      .map(({ apiVersion, kind, name }) => ({ apiVersion, kind, metadata: { name, namespace } }))
      .filter((ref) => !evidence.declared("object").some((one) => isSameObject(one.object, ref)));
    const found = await Promise.all(refs.map((ref) => cluster.get(ref)));
    const rival = found.find((one) => one && ((one.spec as { secretName?: string })?.secretName ?? name) === name);
    if (!rival) return [];

    const path = describeObject(live);
    const fix = `this keeps the ${live.kind}:\n${commandsToStop(rival).join("\n")}`;
    if ((await evidence.state()).own.flatMap(objectOf).some((one) => isSameObject(one, rival))) {
      const message = `would be deleted along with ${describeObject(rival)}, which owns it. Delete that first; ${fix}`;
      return when(
        owners.some(({ kind }) => kind === rival.kind),
        path,
        message,
      );
    }
    const message = `is still written by ${describeObject(rival)} (${groupOf(rival)}), and the two would overwrite each other. Stop that first; ${fix}`;
    return isOwnedBy(live, await evidence.ownerId()) ? warnIf(true, `${path} ${message}`) : [{ path, message }];
  },
};

const groupOf = ({ apiVersion }: Manifest): string => apiVersion.split("/")[0]!;
