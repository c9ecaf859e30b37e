import { SOURCE_ARGS } from "../core/linkerd/chart-source";
import { compareVersions } from "../core/linkerd/version";
import { quote, when } from "../core/problems";
import type { Guard } from "./guard";

/** The webhooks, the Secrets' names and the policies all go by `linkerdVersion`. */
export const chartRelease: Guard<"charts"> = {
  name: "chart-release",
  refuses: "Charts of another release than `linkerdVersion` names.",
  about: "charts",
  reads: () => [...SOURCE_ARGS, "linkerdVersion"],
  async judge({ settings: { version }, release: { shipped } }) {
    if (!shipped) return [];
    // A milestone such as 2.20 stands for any of its builds.
    const isOtherEdge = version.text.startsWith("edge-") && compareVersions(shipped, version) !== 0;
    const isOtherPatch = (version.patch ?? shipped.patch) !== (shipped.patch ?? version.patch);
    return when(
      shipped.minor !== version.minor || isOtherEdge || isOtherPatch,
      "linkerdVersion",
      `is ${quote(version.text)}, but the charts are of ${shipped.text}. Set it to ${quote(shipped.text)}, or give the charts of ${version.text}.`,
    );
  },
};
