import { localProblems } from "../cluster/link-ends";
import { type Guard, unlessOnItsWay } from "./guard";

export const linkHere: Guard<"link"> = {
  name: "link-here",
  refuses: "A link in a cluster that lacks Linkerd 2.18, the multicluster extension, or the link's controller.",
  about: "link",
  reads: () => ["namespace", "multiclusterNamespace"],
  async judge({ settings, ends: { here, there, last } }, evidence) {
    const probePort = (there?.remote ?? last)?.gateway?.probe.port;
    return unlessOnItsWay(evidence, await localProblems(await evidence.cluster(), here, settings, probePort));
  },
};
