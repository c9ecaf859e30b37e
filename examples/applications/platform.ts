import * as linkerd from "@meshwright/linkerd";
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

/** Installs Linkerd. */
export function platformStack(provider: k8s.Provider): object {
  const controlPlane = { charts: new pulumi.Config().get("charts") };
  const { expiries } = new linkerd.Mesh(
    "mesh",
    { linkerdVersion: "2.20", highAvailability: true, controlPlane },
    { provider },
  );
  return { expiries };
}
