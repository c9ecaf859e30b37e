import { WEBHOOKS } from "../core/linkerd/catalogue";
import { ownWebhooks, webhookDifferences } from "../core/linkerd/chart-objects";
import { SOURCE_ARGS } from "../core/linkerd/chart-source";
import type { WebhookConfiguration } from "../core/linkerd/webhooks";
import type { Guard } from "./guard";

/** The configurations of `AdmissionWebhooks` take the place of the chart's. */
export const chartWebhooks: Guard<"charts"> = {
  name: "chart-webhooks",
  refuses:
    "A chart that does not render, or whose webhook configurations have a rule or an exclusion that the mesh's lack.",
  about: "charts",
  reads: () => [...SOURCE_ARGS, "linkerdVersion", ...WEBHOOKS.map(({ id }) => id)],
  async judge({ settings, renderControlPlane }) {
    const own = new Map(Object.entries(ownWebhooks(settings)));
    return (await renderControlPlane()).flatMap((object) => {
      const ours = own.get(object.metadata.name);
      return ours ? webhookDifferences(object as WebhookConfiguration, ours) : [];
    });
  },
};
