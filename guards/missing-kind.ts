import { when } from "../core/problems";
import { type Guard, unlessOnItsWay } from "./guard";

export const missingKind: Guard<"customKind"> = {
  name: "missing-kind",
  refuses:
    "`certManager` without cert-manager in the cluster, `alerts` without Prometheus Operator, and an `AccessPolicy` without Linkerd.",
  about: "customKind",
  async judge({ apiVersion, kind, path, provider }, evidence) {
    const isServed = await (await evidence.cluster()).serves(apiVersion, kind);
    const message = `the cluster has no ${provider}: install it first, and if this stack does, name it in dependsOn`;
    return unlessOnItsWay(evidence, when(!isServed, path, message));
  },
};
