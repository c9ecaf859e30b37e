import { coreRef, describeObject } from "../core/kubernetes/manifest";
import { EXEMPTION_LABEL, EXEMPTION_VALUE } from "../core/linkerd/names";
import { quote, when } from "../core/problems";
import { type Guard, unlessOnItsWay } from "./guard";

export const exemptNamespace: Guard<"exemption"> = {
  name: "exempt-namespace",
  refuses: "Exempting a namespace that does not exist, or whose label someone else has set to another value.",
  about: "exemption",
  reads: () => ["force"],
  async judge({ namespace, force, isFromOutput }, evidence) {
    const ref = coreRef("Namespace", namespace);
    const [live, path] = [await (await evidence.cluster()).get(ref), describeObject(ref)];
    // A patch would create the namespace, and destroy would leave it behind.
    if (!live) {
      const message = "does not exist. Correct the name, or create it first and name that resource in dependsOn.";
      return unlessOnItsWay(evidence, [{ path, message }], evidence.component.hasDependencies || isFromOutput);
    }
    const current = live.metadata.labels?.[EXEMPTION_LABEL] ?? EXEMPTION_VALUE;
    return when(
      !force && current !== EXEMPTION_VALUE,
      path,
      `has ${EXEMPTION_LABEL} set to ${quote(current)} by someone else. Remove that label, or set the exemption's force.`,
    );
  },
};
