import { EXEMPTION_LABEL, EXEMPTION_VALUE } from "../../core/linkerd/names";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { all, controlPlane, decided, describePolicy, describeReach, failsClosed, reaches } from "../stack/reach";
import { UNKNOWN } from "../stack/unknown";

export const controlPlaneExempt: Rule = {
  name: "control-plane-exempt",
  description: "A fail-closed webhook must not stand in the way of the control plane's own pods.",
  *check(install) {
    const target = controlPlane(install);
    for (const configuration of install.configurations) {
      const { object } = configuration;
      for (const entry of decided(configuration, install)) {
        const refusesItself = all(failsClosed(entry), reaches(entry, target));
        if (refusesItself === UNKNOWN) {
          yield unchecked(object, "has a policy or selector, or its namespace has a label, that is not known yet.");
        } else if (refusesItself) {
          yield* violation(
            object,
            `fails closed (${describePolicy(entry)}) and reaches the control plane (${describeReach(entry, target)}), ` +
              `so once its server is down it can never start again. Label that namespace ${EXEMPTION_LABEL}=${EXEMPTION_VALUE}, ` +
              `and keep "${EXEMPTION_LABEL} NotIn [${EXEMPTION_VALUE}]" in the namespaceSelector. ` +
              "If something else labels it, name it in the pack's settings.labelledNamespaces.",
          );
        }
      }
    }
  },
};
