import { PROXY_INJECTOR } from "../core/linkerd/catalogue";
import {
  configurationRef,
  defaultFailurePolicy,
  FailurePolicy,
  type WebhookConfiguration,
} from "../core/linkerd/webhooks";
import { when } from "../core/problems";
import { type Guard, unlessOnItsWay } from "./guard";

export const injectorServer: Guard<"injector"> = {
  name: "injector-server",
  refuses: "A proxy injector with the failure policy `Fail` and no server, which would refuse every pod.",
  about: "injector",
  reads: () => ["highAvailability", "proxyInjector.failurePolicy", "values.controllerReplicas"],
  async judge({ settings: { namespace, highAvailability, webhooks, controlPlane }, installsChart }, evidence) {
    const policy = webhooks.proxyInjector?.failurePolicy ?? defaultFailurePolicy(highAvailability);
    if (policy !== FailurePolicy.Fail) return [];
    if (installsChart) {
      const message = "0 would leave the fail-closed injector with no server, and every pod refused. Use 1 or more.";
      return when(
        String(controlPlane.values.controllerReplicas) === "0",
        "controlPlane.values.controllerReplicas",
        message,
      );
    }
    const cluster = await evidence.cluster();
    const live = (await cluster.get(configurationRef(PROXY_INJECTOR))) as WebhookConfiguration | undefined;
    if (!live || live.webhooks[0]?.failurePolicy === FailurePolicy.Fail) return [];
    const [service, deployment] = await Promise.all([
      cluster.get({ apiVersion: "v1", kind: "Service", metadata: { name: PROXY_INJECTOR.service, namespace } }),
      cluster.get({
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name: PROXY_INJECTOR.deployment, namespace },
      }),
    ]);
    const isDown =
      !service || (deployment && !(deployment.status as { availableReplicas?: number })?.availableReplicas);
    const message =
      `Fail would refuse every pod, since nothing answers at Service ${namespace}/${PROXY_INJECTOR.service}. ` +
      "Start the control plane first, or set the proxyInjector's failurePolicy to Ignore until it runs.";
    return unlessOnItsWay(evidence, when(isDown, "failurePolicy", message));
  },
};
