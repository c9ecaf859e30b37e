import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { HINTS } from "../../core/linkerd/hints";
import { EXEMPTION_LABEL, EXEMPTION_VALUE, KUBE_SYSTEM } from "../../core/linkerd/names";
import { checksKubeSystemLabel } from "../../core/linkerd/version";
import { quote } from "../../core/problems";
import { type Finding, unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import type { Configuration, Install } from "../stack/install";
import * as reach from "../stack/reach";
import { at, listAt, UNKNOWN } from "../stack/unknown";

const LABEL = `${EXEMPTION_LABEL}=${EXEMPTION_VALUE}`;
const OLD_CHECK = "up to Linkerd 2.15 `linkerd check` wants the label on kube-system.";
const ADD_LABEL =
  `Label it ${LABEL} with a NamespacePatch, or list it in Mesh's exemptNamespaces. ` +
  "If something else labels it, name it in the pack's settings.labelledNamespaces.";

const NARROW_RULES = "Limit its rules to the resources that Linkerd's chart lists, or set failurePolicy: Ignore.";

export const kubeSystemExempt: Rule = {
  name: "kube-system-exempt",
  description: "A fail-closed webhook must leave kube-system and the nodes alone, so that the cluster can recover.",
  judgesArgs: true,
  *check(install) {
    for (const configuration of install.configurations) {
      const { object } = configuration;
      for (const entry of reach.decided(configuration, install)) yield* faultsOf(entry, configuration, install);
      if (at(object.body, "webhooks") === UNKNOWN) yield unchecked(object, "has webhooks that are not known yet.");
    }
  },
};

function faultsOf(entry: unknown, { webhook, object }: Configuration, install: Install): Finding[] {
  const system = reach.kubeSystem(install);
  const label = at(system.labels, EXEMPTION_LABEL);
  const isInjector = webhook === PROXY_INJECTOR;
  const hint = isInjector ? HINTS.injectionDisabled : undefined;
  const closed = reach.failsClosed(entry);
  const policy = `fails closed (${reach.describePolicy(entry)})`;

  const targets = [...reach.nodes(install), system];
  const verdicts = targets.map((target) => reach.all(closed, reach.reaches(entry, target)));
  const target = targets[verdicts.indexOf(true)];
  if (target === system && isInjector) {
    const labelled = { ...system, labels: { [EXEMPTION_LABEL]: EXEMPTION_VALUE } };
    const fix =
      reach.reaches(entry, labelled) === false
        ? `${describeLabel(install, label)} ${ADD_LABEL}`
        : `Its namespaceSelector ignores the label. Add the term "${EXEMPTION_LABEL} NotIn [${EXEMPTION_VALUE}]".`;
    const conditions = listAt(entry, "matchConditions").length > 0 ? " Its matchConditions do not count." : "";
    const harm = "so no pod can start there while the injector is down";
    return violation(object, `${policy} and reaches kube-system, ${harm}. ${fix}${conditions}`, hint);
  }
  if (target) {
    const harm = "which the cluster needs in order to recover while the webhook is down";
    return violation(object, `${policy} on ${reach.describeReach(entry, target)}, ${harm}. ${NARROW_RULES}`);
  }

  const unlabelled = label === UNKNOWN ? UNKNOWN : label !== EXEMPTION_VALUE;
  const failsCheck = reach.all(isInjector, closed, needsLabel(install), unlabelled);
  if (failsCheck === true) {
    const why = install.version
      ? `\`linkerd check\` of ${install.version.text} wants the label on kube-system.`
      : `${OLD_CHECK} Set settings.linkerdVersion if yours is newer.`;
    return violation(object, `${policy}, and ${why} ${describeLabel(install, label)} ${ADD_LABEL}`, hint);
  }
  if (failsCheck !== UNKNOWN && !verdicts.includes(UNKNOWN)) return [];
  return [unchecked(object, whyUndecided(entry, install, verdicts.includes(UNKNOWN)), hint)];
}

/** A chart has a version, although the stack may not show it. Objects that name none are held to the oldest. */
function needsLabel(install: Install): reach.Verdict {
  const { version } = install;
  if (install.awaits("linkerdVersion") || (!version && install.isChart)) return UNKNOWN;
  return !version || checksKubeSystemLabel(version);
}

function whyUndecided(entry: unknown, install: Install, mayLockOut: boolean): string {
  if (mayLockOut && listAt(entry, "matchConditions").length > 0) {
    return "may reach kube-system, unless its matchConditions rule that out. No policy evaluates those: use a selector.";
  }
  if (!mayLockOut && !install.version && install.isChart) {
    return `comes from a chart whose version cannot be told, and ${OLD_CHECK} Pin it, or set settings.linkerdVersion.`;
  }
  return install.view.isRemote
    ? "goes to another cluster. If kube-system has its label there, name it in the pack's settings.labelledNamespaces."
    : "has a policy, rule or selector, or kube-system has a label, that is not known yet.";
}

function describeLabel(install: Install, label: unknown): string {
  if (label !== undefined) return `On kube-system ${EXEMPTION_LABEL} is ${quote(label)}.`;
  const annotation = at(install.namespaceObject(KUBE_SYSTEM)?.body, "metadata", "annotations", EXEMPTION_LABEL);
  return annotation === undefined
    ? "This stack leaves kube-system unlabelled."
    : `On kube-system ${EXEMPTION_LABEL} is an annotation, not a label.`;
}
