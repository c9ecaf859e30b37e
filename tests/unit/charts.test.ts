import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import * as YAML from "yaml";
import { withDefaults } from "../../core/args/defaults";
import { differsOnlyByEnforcer } from "../../core/kubernetes/aks";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { PLACEHOLDERS, webhookDifferences, withBundles } from "../../core/linkerd/chart-objects";
import { remoteChart } from "../../core/linkerd/chart-source";
import { chartValues } from "../../core/linkerd/chart-values";
import { linkerdVersion, parseVersion } from "../../core/linkerd/version";
import { webhookConfiguration } from "../../core/linkerd/webhooks";
import { Mesh } from "../../index";
import { linkerdMocks } from "../../testing";

describe("a Linkerd version", () => {
  it("is placed at the milestone that it includes", () => {
    const minors = [
      "2.8",
      "stable-2.14.10",
      "edge-24.2.3",
      "edge-24.2.4",
      "edge-24.10.1",
      "edge-27.1.1",
      "2.7",
      "v2",
    ].map((text) => parseVersion(text)?.minor);
    assert.deepEqual(minors, [8, 14, 14, 15, 16, 20, undefined, undefined]);
  });

  it("names the charts that were published for it, in the repository or a mirror", () => {
    const source = (version, settings = {}, name = "linkerd-control-plane") =>
      remoteChart(name, linkerdVersion(version), settings);
    assert.deepEqual(source("2.20"), {
      chart: "linkerd-control-plane",
      version: "2026.6.3",
      repositoryOpts: { repo: "https://helm.linkerd.io/edge" },
    });
    assert.equal(source("2.15").version, "1.18.10-edge");
    assert.equal(source("stable-2.14.10").version, "1.16.11");
    assert.equal(source("2.14", {}, "linkerd-crds").version, "1.8.0");
    assert.deepEqual(source("2.20", { charts: "oci://mirror.test/l/", chartVersion: "1" }), {
      chart: "oci://mirror.test/l/linkerd-control-plane",
      version: "1",
    });
  });
});

describe("a vendor's charts", () => {
  async function chartsOf(controlPlane) {
    const mocks = linkerdMocks();
    await pulumi.runtime.setMocks(mocks);
    new Mesh("mesh", { linkerdVersion: "enterprise-2.19.1", controlPlane });
    await mocks.settled();
    return mocks.resources.filter(({ type }) => type.endsWith(":Chart")).map(({ inputs }) => inputs.chart);
  }
  const BUOYANTS = ["linkerd-enterprise-crds", "linkerd-enterprise-control-plane"];

  it("have Buoyant's names in its repository, and the given names anywhere", async () => {
    assert.deepEqual(await chartsOf({ charts: "https://buoyant.test", chartVersion: "2.19.1" }), [BUOYANTS[1]]);
    const named = { charts: "oci://mirror.test", chartVersion: "2.19.1", crdsChartName: "a", chartName: "b" };
    assert.deepEqual(await chartsOf(named), ["oci://mirror.test/b"]);
    const vendors = linkerdVersion("enterprise-2.19.1");
    assert.equal(remoteChart("linkerd-crds", vendors, named).chart, "oci://mirror.test/a");
    assert.equal(remoteChart("linkerd-crds", vendors, { charts: "https://buoyant.test" }).chart, BUOYANTS[0]);
  });

  it("are found in a folder, and a name that it lacks is refused", async () => {
    const charts = fs.mkdtempSync(path.join(os.tmpdir(), "charts-"));
    const archives = BUOYANTS.map((name) => path.join(charts, `${name}-2.19.1.tgz`));
    try {
      for (const archive of archives) fs.writeFileSync(archive, "");
      assert.deepEqual(await chartsOf({ charts }), [archives[1]]);
      await assert.rejects(chartsOf({ charts, chartName: "other" }), /must hold other\/Chart.yaml/);
    } finally {
      fs.rmSync(charts, { recursive: true });
    }
  });
});

describe("the chart's values", () => {
  it("merge the user's over the HA values, map by map", () => {
    const given = {
      highAvailability: true,
      controlPlane: {
        values: { proxy: { resources: { cpu: { request: "1" } } }, identity: { issuer: { issuanceLifetime: "1h" } } },
      },
    };
    const values = chartValues(withDefaults(given), PLACEHOLDERS, "seed");
    assert.deepEqual(values.proxy.resources, { cpu: { request: "1" }, memory: { request: "20Mi", limit: "250Mi" } });
    assert.deepEqual(values.identity, {
      externalCA: true,
      issuer: { issuanceLifetime: "1h", scheme: "kubernetes.io/tls" },
    });
    assert.equal(values.webhookFailurePolicy, "Fail");
    assert.match(values.heartbeatSchedule, /^[1-5]?\d (1?\d|2[0-3]) \* \* \*$/);
  });

  it("get the real bundles as text in linkerd-config", () => {
    const bundles = { trustAnchorsPem: "a\n$&: b", webhookCaBundlePem: "c\nd" };
    assert.deepEqual(YAML.parse(withBundles(YAML.stringify(PLACEHOLDERS), bundles)), bundles);
  });
});

describe("the chart's webhook configuration", () => {
  const configuration = (settings = {}) => webhookConfiguration(PROXY_INJECTOR, withDefaults({}), settings);
  const differences = (theirs, ours = {}) =>
    webhookDifferences(configuration(theirs), { id: "proxyInjector", entry: configuration(ours).webhooks[0] }).map(
      ({ path }) => path,
    );
  const [rule] = configuration().webhooks[0].rules;

  it("may group the same rules another way", () => {
    assert.deepEqual(
      differences({ rules: ["services", "pods"].map((resource) => ({ ...rule, resources: [resource] })) }),
      [],
    );
  });

  it("is reported for another rule or exclusion, until the settings have it too", () => {
    const newer = {
      rules: [{ ...rule, operations: ["CREATE", "UPDATE"] }],
      objectSelector: { matchLabels: { a: "b" } },
    };
    assert.deepEqual(differences(newer), ["webhooks.proxyInjector.rules", "webhooks.proxyInjector.objectSelector"]);
    assert.deepEqual(differences(newer, newer), []);
  });
});

describe("a selector on AKS", () => {
  const own = { key: "a", operator: "Exists" };
  const enforced = { key: "control-plane", operator: "DoesNotExist" };
  const tolerated = (...live) => differsOnlyByEnforcer({ matchExpressions: live }, { matchExpressions: [own] });

  it("is left alone only if the enforcer's terms are the whole difference", () => {
    assert.deepEqual(
      [tolerated(own, enforced), tolerated(own), tolerated(enforced), tolerated(own, enforced, { ...own, key: "b" })],
      [true, false, false, false],
    );
  });
});
