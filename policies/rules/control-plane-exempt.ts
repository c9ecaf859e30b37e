import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { EXEMPTION_LABEL, EXEMPTION_VALUE } from "../../core/linkerd/names";
import { type Rule, unchecked, violation } from "../rule";
import { all, controlPlane, describePolicy, failsClosed, reaches } from "../stack/reach";
import { UNKNOWN } from "../stack/unknown";

export const controlPlaneExempt: Rule = {
  name: "control-plane-exempt",
  description: "A fail-closed proxy injector does not stand in the way of its own pods.",
  *check(install) {
    const target = controlPlane(install);
    for (const { object, entries } of install.configurationsOf(PROXY_INJECTOR)) {
      for (const entry of entries) {
        const refusesItself = all(failsClosed(entry), reaches(entry, target));
        if (refusesItself === UNKNOWN) {
          yield unchecked(object, "has a policy or selector, or its namespace has a label, that is not known yet.");
        } else if (refusesItself) {
          yield* violation(
            object,
            `fails closed (${describePolicy(entry)}) and reaches the control plane's pods in ${target.namespace}, so ` +
              `an injector that is down can never start again. Label that namespace ${EXEMPTION_LABEL}=${EXEMPTION_VALUE}, ` +
              `and keep "${EXEMPTION_LABEL} NotIn [${EXEMPTION_VALUE}]" in the namespaceSelector. ` +
              "If something else labels it, name it in the pack's settings.labelledNamespaces.",
          );
        }
      }
    }
  },
};
