import { realRelease } from "../e2e/support/charts";
import { sidecarUpgradeTests } from "../e2e/support/takeover";

describe("from Linkerd 2.19 to 2.20 (needs LINKERD_RELEASES)", () => {
  const releases = () => ["edge-25.10.7", "edge-26.8.3"].map(realRelease);
  before(function () {
    if (!releases().every(Boolean)) this.skip();
  });
  // Helm 3 applies client-side, and Helm 4 server-side.
  sidecarUpgradeTests(releases, ["--server-side=false", "--server-side=true"]);
});
