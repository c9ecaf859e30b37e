import { linkTrustProblems } from "../core/linkerd/link-trust";
import { when } from "../core/problems";
import { type Guard, known, unlessOnItsWay, Unseen, warnIf } from "./guard";

const LOOPBACK = /^(\w+:\/\/)?(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])([:/]|$)/;
const NO_ANCHORS =
  "is required in an export, where this cluster's trust cannot be read: give the Mesh's output trustAnchorsPem";
const UNREACHABLE =
  "is needed, since pods cannot reach the remote API server at the kubeconfig's loopback address. Set it to an address that they reach.";

export const linkThere: Guard<"link"> = {
  name: "link-there",
  refuses:
    "A new link to a cluster that lacks the extension or its gateway, shares no trust, or has a loopback address.",
  about: "link",
  async judge({ settings, ends: { here, there: reading, last, anchors } }, evidence) {
    if (anchors === "not given") return when(true, "trustAnchorsPem", NO_ANCHORS);
    // Under mocks there is no remote cluster either.
    if (!reading) await evidence.state();
    const there = known("remote", reading);
    const trust = evidence.component.isExport
      ? { anchors: known("trustAnchorsPem", anchors), issuer: [] }
      : here?.trust;
    const isLoopback = !settings.remote.apiServerAddress && LOOPBACK.test(there.remote?.cluster.server ?? "");
    const problems = [
      ...there.problems,
      ...(trust && there.installed ? linkTrustProblems(trust, there.installed.trust) : []),
      ...when(isLoopback, "remote.apiServerAddress", UNREACHABLE),
    ];
    // A refusal would unlink nothing, and would hold up this stack's renewals and repairs.
    if (problems.length > 0 && last && (there.remote ?? last).token === last.token) {
      const lines = problems.map(({ path, message }) => `\n  - ${path}: ${message}`).join("");
      throw new Unseen("remote", `The link stays as it was deployed, but:${lines}`, "deployedLink");
    }
    return [
      ...unlessOnItsWay(evidence, problems),
      ...warnIf(
        here && here.uid === there.installed?.uid,
        "remote leads to this very cluster, which would mirror its own services. Check its context.",
      ),
    ];
  },
};
