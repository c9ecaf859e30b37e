import { violation } from "../finding";
import type { Rule } from "../rule";
import { leavesControlPlaneOut } from "../stack/components";
import { unrenderedCharts } from "../stack/hidden";
import { describePolicy, failsClosed } from "../stack/reach";

export const webhookBackend: Rule = {
  name: "webhook-backend",
  description: "The stack that makes a fail-closed webhook should also run what answers it.",
  *check(install) {
    if (!install.view.complete || install.components.some(leavesControlPlaneOut)) return;
    // `unchecked` reports a chart that has rendered nothing, and the Deployment may well be in it.
    if (install.view.graph && unrenderedCharts(install.view.graph).length > 0) return;
    for (const { webhook, object, entries } of install.configurations) {
      const entry = entries.find((candidate) => failsClosed(candidate) === true);
      // Before 2.11 each validator had a Deployment of its own.
      const backend = install.find("Deployment", webhook.deployment) ?? install.find("Deployment", webhook.service);
      if (!entry || backend || object.owners.length === 0) continue;
      yield* violation(
        object,
        `fails closed (${describePolicy(entry)}), and Deployment ${install.namespace}/${webhook.deployment} is not in ` +
          "this stack. Every request that it matches is refused until that runs. Deploy it first, or use Ignore.",
      );
    }
  },
};
