import { violation } from "../finding";
import type { Rule } from "../rule";
import { all, controlPlane, failsClosed, kubeSystem, reaches } from "../stack/reach";

export const webhookOrdering: Rule = {
  name: "webhook-ordering",
  description:
    "A fail-closed webhook should be created after the labels that exempt namespaces, and deleted before them.",
  *check(install) {
    const { graph, settings } = install.view;
    for (const { object, entries } of install.configurations) {
      const owner = object.owners[0]?.resource.urn;
      if (!graph || !owner) continue;
      for (const target of [kubeSystem(install), controlPlane(install)]) {
        const namespace = install.namespaceObject(target.namespace);
        const reliesOnLabels = (entry: unknown): boolean =>
          all(failsClosed(entry), reaches(entry, { ...target, labels: {} })) === true && !reaches(entry, target);
        if (!namespace || settings.labelledNamespaces.includes(namespace.name) || !entries.some(reliesOnLabels))
          continue;
        // What a Release or an export holds is ordered by Helm or by Flux.
        if (namespace.urn === owner || graph.waitsFor(owner, namespace.urn)) continue;
        yield* violation(
          object,
          `does not wait for the label on ${namespace.title}, so it can refuse pods there during an update or a ` +
            "destroy. Add the resource that sets the label to its dependsOn.",
        );
      }
    }
  },
};
