import { coreRef, describeObject } from "../core/kubernetes/manifest";
import { selects } from "../core/kubernetes/selectors";
import { PROXY_INJECTOR } from "../core/linkerd/catalogue";
import { injectionOf } from "../core/linkerd/injection";
import { EXEMPTION_LABEL, EXEMPTION_VALUE, KUBE_SYSTEM, NAMESPACE_NAME_LABEL } from "../core/linkerd/names";
import { configurationRef } from "../core/linkerd/webhooks";
import { when } from "../core/problems";
import { type Guard, ifSeen } from "./guard";

export const meshedNamespace: Guard<"meshedNamespace"> = {
  name: "meshed-namespace",
  refuses: "A `MeshedNamespace` that the injector never acts in.",
  about: "meshedNamespace",
  reads: () => ["namespace"],
  async judge({ namespace }, evidence) {
    const ref = coreRef("Namespace", namespace);
    const exempt = "is exempt from the injector, so no pod there would get a proxy. Use another namespace";
    const meshes = evidence.declaredByOthers("mesh").filter(({ hasSameProvider }) => hasSameProvider);
    const isDeclared = meshes.some((mesh) => [mesh.namespace, ...mesh.exemptNamespaces].includes(namespace));
    if (namespace === KUBE_SYSTEM || isDeclared) return when(true, describeObject(ref), `${exempt}.`);
    const cluster = await evidence.cluster();
    const labels: Record<string, string> = {
      ...(await cluster.get(ref))?.metadata.labels,
      [NAMESPACE_NAME_LABEL]: namespace,
    };
    if (labels[EXEMPTION_LABEL] === EXEMPTION_VALUE)
      return when(true, describeObject(ref), `${exempt}, or remove its label ${EXEMPTION_LABEL}.`);
    // The trial pod decides for an account that may not read this.
    const { namespaceSelector } = injectionOf(await ifSeen(cluster.get(configurationRef(PROXY_INJECTOR))), {}, []);
    const fix = `, or give it the labels that the injector selects, and set create to false: ${JSON.stringify(namespaceSelector)}`;
    return when(!selects(namespaceSelector, labels), describeObject(ref), exempt + fix);
  },
};
