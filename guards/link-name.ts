import { quote, when } from "../core/problems";
import type { Guard } from "./guard";

export const linkName: Guard<"linkName"> = {
  name: "link-name",
  refuses: "Two links of one `clusterName` in one cluster, which would overwrite each other's objects.",
  about: "linkName",
  async judge({ clusterName }, evidence) {
    const twin = evidence
      .declaredByOthers("linkName")
      .find((other) => other.hasSameProvider && other.clusterName === clusterName);
    const fix = "give each remote cluster a name of its own";
    return when(twin, "clusterName", `${quote(clusterName)} is taken by the ClusterLink ${quote(twin?.name)}: ${fix}`);
  },
};
