import { defaultFailurePolicy, FailurePolicy } from "../core/linkerd/webhooks";
import { when } from "../core/problems";
import type { Guard } from "./guard";

export const injectorServer: Guard<"install"> = {
  name: "injector-server",
  refuses: "No replicas for a proxy injector with the failure policy `Fail`, which would refuse every pod.",
  about: "install",
  reads: () => ["highAvailability", "proxyInjector.failurePolicy", "values.controllerReplicas"],
  async judge({ highAvailability, webhooks, controlPlane }) {
    const policy = webhooks.proxyInjector?.failurePolicy ?? defaultFailurePolicy(highAvailability);
    return when(
      policy === FailurePolicy.Fail && String(controlPlane.values.controllerReplicas) === "0",
      "controlPlane.values.controllerReplicas",
      "0 would leave the fail-closed injector with no server, and every pod refused. Use 1 or more.",
    );
  },
};
