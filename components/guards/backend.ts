import type { Settings } from "../../core/args/defaults";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import {
  configurationRef,
  defaultFailurePolicy,
  FailurePolicy,
  type WebhookConfiguration,
} from "../../core/linkerd/webhooks";
import { when } from "../../core/problems";
import { Scope } from "../scope/scope";

/** Refuses to make a running injector fail closed with nothing behind it, which would refuse every pod. */
export function requireBackend(scope: Scope, settings: Settings, installsChart: boolean): void {
  const { namespace, highAvailability, webhooks, controlPlane } = settings;
  if ((webhooks.proxyInjector?.failurePolicy ?? defaultFailurePolicy(highAvailability)) !== FailurePolicy.Fail) return;
  const reads = ["highAvailability", "proxyInjector.failurePolicy", "values.controllerReplicas"];
  scope.checkCluster(async (cluster) => {
    const live = (await cluster.get(configurationRef(PROXY_INJECTOR))) as WebhookConfiguration | undefined;
    if (!live) return [];
    if (installsChart) {
      const message = "0 would leave the fail-closed injector with no server, and every pod refused. Use 1 or more.";
      return when(
        String(controlPlane.values.controllerReplicas) === "0",
        "controlPlane.values.controllerReplicas",
        message,
      );
    }
    if (live.webhooks[0]?.failurePolicy === FailurePolicy.Fail || scope.awaitsDependencies) return [];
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
    return when(
      isDown,
      "failurePolicy",
      `Fail would refuse every pod, since nothing answers at Service ${namespace}/${PROXY_INJECTOR.service}. ` +
        "Start the control plane first, or set the proxyInjector's failurePolicy to Ignore until it runs.",
    );
  }, reads);
}
