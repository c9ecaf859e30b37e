import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { HINTS } from "../../core/linkerd/hints";
import { EXEMPTION_LABEL, EXEMPTION_VALUE, KUBE_SYSTEM } from "../../core/linkerd/names";
import { checksKubeSystemLabel } from "../../core/linkerd/version";
import { quote } from "../../core/problems";
import { type Rule, unchecked, violation } from "../rule";
import type { Install } from "../stack/install";
import { all, describePolicy, failsClosed, kubeSystem, reaches, type Verdict } from "../stack/reach";
import { at, listAt, UNKNOWN } from "../stack/unknown";

const LABEL = `${EXEMPTION_LABEL}=${EXEMPTION_VALUE}`;
const ADD_LABEL =
  `Label it ${LABEL} with a NamespacePatch, or list it in Mesh's exemptNamespaces. ` +
  "If something else labels it, name it in the pack's settings.labelledNamespaces.";

export const kubeSystemExempt: Rule = {
  name: "kube-system-exempt",
  description: "A fail-closed proxy injector leaves kube-system alone, so that the cluster can recover without it.",
  judgesArgs: true,
  *check(install) {
    const target = kubeSystem(install);
    const label = at(target.labels, EXEMPTION_LABEL);
    const unlabelled: Verdict = label === UNKNOWN ? UNKNOWN : label !== EXEMPTION_VALUE;
    const { version } = install;
    const needsLabel: Verdict = install.awaits("linkerdVersion") ? UNKNOWN : !version || checksKubeSystemLabel(version);
    const hint = HINTS.injectionDisabled;

    for (const { object, entries } of install.configurationsOf(PROXY_INJECTOR)) {
      // A patch alone, such as one of `caBundle`, says nothing of the policy or the selectors.
      for (const entry of entries.filter((entry) => object.owners.length > 0 || at(entry, "failurePolicy"))) {
        const closed = failsClosed(entry);
        const locksOut = all(closed, reaches(entry, target));
        const failsCheck = all(closed, needsLabel, unlabelled);
        const policy = `fails closed (${describePolicy(entry)})`;
        if (locksOut === true) {
          const labelled = { ...target, labels: { [EXEMPTION_LABEL]: EXEMPTION_VALUE } };
          const fix =
            reaches(entry, labelled) === false
              ? `${describeLabel(install, label)} ${ADD_LABEL}`
              : `Its namespaceSelector ignores the label. Add the term "${EXEMPTION_LABEL} NotIn [${EXEMPTION_VALUE}]".`;
          const conditions = listAt(entry, "matchConditions").length > 0 ? " Its matchConditions do not count." : "";
          const harm = "so no pod can start there while the injector is down";
          yield* violation(object, `${policy} and reaches kube-system, ${harm}. ${fix}${conditions}`, hint);
        } else if (failsCheck === true) {
          const why = version
            ? `\`linkerd check\` of ${version.text} wants the label on kube-system.`
            : "up to Linkerd 2.15 `linkerd check` wants the label on kube-system. Set settings.linkerdVersion if yours is newer.";
          yield* violation(object, `${policy}, and ${why} ${describeLabel(install, label)} ${ADD_LABEL}`, hint);
        } else if (locksOut === UNKNOWN || failsCheck === UNKNOWN) {
          yield unchecked(object, "has a policy or selector, or kube-system has a label, that is not known yet.", hint);
        }
      }
      if (at(object.body, "webhooks") === UNKNOWN)
        yield unchecked(object, "has webhooks that are not known yet.", hint);
    }
  },
};

function describeLabel(install: Install, label: unknown): string {
  if (label !== undefined) return `On kube-system ${EXEMPTION_LABEL} is ${quote(label)}.`;
  const annotation = at(install.namespaceObject(KUBE_SYSTEM)?.body, "metadata", "annotations", EXEMPTION_LABEL);
  return annotation === undefined
    ? "This stack leaves kube-system unlabelled."
    : `On kube-system ${EXEMPTION_LABEL} is an annotation, not a label.`;
}
