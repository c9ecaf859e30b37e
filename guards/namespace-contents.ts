import { describeObject, isSameObject, type Manifest } from "../core/kubernetes/manifest";
import { ADOPTED_ANNOTATION } from "../core/kubernetes/ownership";
import { count, when } from "../core/problems";
import { objectOf, ownedObjectOf } from "../core/state";
import type { Guard } from "./guard";

const MOST_NAMES = 10;
/** What Kubernetes, Helm and Linkerd's own controllers put into a namespace without an owner. */
const MADE_BY_CONTROLLERS =
  /^(Event|Endpoints|Lease) |^ServiceAccount .*\/default$|^ConfigMap .*\/(kube-root-ca|openshift-service-ca)\.crt$|^Secret .*\/sh\.helm\.release\./;

export const namespaceContents: Guard<"mesh"> = {
  name: "namespace-contents",
  refuses: "Switching an extension off while its namespace holds objects that the mesh did not make.",
  about: "mesh",
  async judge({ namespace: linkerds }, evidence) {
    const { own } = await evidence.state();
    const dropped = own
      .flatMap(ownedObjectOf)
      .filter(
        ({ kind, metadata }) =>
          kind === "Namespace" && metadata.name !== linkerds && !metadata.annotations?.[ADOPTED_ANNOTATION],
      )
      .filter((namespace) => !evidence.declared("object").some(({ object }) => isSameObject(object, namespace)));
    const saved = own.flatMap(objectOf);
    const isUsers = (object: Manifest): boolean =>
      !object.metadata.ownerReferences &&
      !MADE_BY_CONTROLLERS.test(describeObject(object)) &&
      !saved.some((one) => isSameObject(one, object));
    const problems = dropped.map(async (namespace) => {
      const { name } = namespace.metadata;
      const names = (await (await evidence.cluster()).contents(name)).filter(isUsers).map(describeObject);
      return when(
        names.length > 0,
        describeObject(namespace),
        `would be deleted with ${count(names.length, "object")} that the mesh did not make: ${names.slice(0, MOST_NAMES).join(", ")}. ` +
          `Remove them, or keep the namespace: run this, and then one update with the extension still on.\n` +
          `kubectl annotate namespace ${name} ${ADOPTED_ANNOTATION}=true`,
      );
    });
    return (await Promise.all(problems)).flat();
  },
};
