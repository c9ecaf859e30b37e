import { WEBHOOKS } from "../core/linkerd/catalogue";
import { CHECKED_ANNOTATION, ownWebhooks, webhookDifferences } from "../core/linkerd/chart-objects";
import { SOURCE_ARGS } from "../core/linkerd/chart-source";
import { CONTROL_PLANE_DEPLOYMENTS, LINKERD_CONFIG_MAP } from "../core/linkerd/names";
import { when } from "../core/problems";
import type { WebhookConfiguration } from "../core/linkerd/webhooks";
import { objectOf } from "../core/state";
import { type Guard, ifSeen } from "./guard";

const NEEDED = [LINKERD_CONFIG_MAP, ...CONTROL_PLANE_DEPLOYMENTS];

/** The configurations of `AdmissionWebhooks` take the place of the chart's. */
export const chartWebhooks: Guard<"charts"> = {
  name: "chart-webhooks",
  refuses:
    "A chart that does not render a control plane, or whose webhook configurations have a rule or an exclusion that the mesh's lack.",
  about: "charts",
  reads: () => [...SOURCE_ARGS, "linkerdVersion", ...WEBHOOKS.map(({ id }) => id)],
  async judge({ settings, renderControlPlane, fingerprint }, evidence) {
    const saved = fingerprint ? ((await ifSeen(evidence.state()))?.own ?? []).flatMap(objectOf) : [];
    if (saved.some(({ metadata }) => metadata.annotations?.[CHECKED_ANNOTATION] === fingerprint)) return [];
    const own = new Map(Object.entries(ownWebhooks(settings)));
    const rendered = await renderControlPlane();
    const lacking = NEEDED.filter(
      (name) => rendered.length > 0 && !rendered.some(({ metadata }) => metadata.name === name),
    );
    const fix = "Name the chart of Linkerd's control plane.";
    if (lacking.length > 0) return when(true, "chartName", `leads to a chart without ${lacking.join(", ")}. ${fix}`);
    return rendered.flatMap((object) => {
      const ours = own.get(object.metadata.name);
      return ours ? webhookDifferences(object as WebhookConfiguration, ours) : [];
    });
  },
};
