import * as assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import fc from "fast-check";
import * as YAML from "yaml";
import { parseReference, releaseOfChart } from "../../../policies/charts/version";
import { programFolder } from "../../../policies/project";
import { policiesIn, runPack, UNKNOWN } from "../../support/policy-run";
import { writeChart } from "../../support/setups";
import { ARGO, FLUX } from "../../support/setups/gitops";
import {
  application,
  argoSource,
  CHART,
  chartYaml,
  configMap,
  exemption,
  ha,
  helmRelease,
  LATEST,
  makeKit,
  object,
  release,
  secret,
} from "../../support/setups/setup";

const found = (...resources) => policiesIn(runPack(resources));
const REPLICAS = ["control-plane-replicas"];

describe("the packs on charts whose objects they cannot see", () => {
  let folder, kit, good;
  before(async () => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "charts-"));
    kit = await makeKit("", (files, options) => writeChart(folder, files, options));
    good = { ...kit.identity(), ...ha() };
  });
  after(() => fs.rmSync(folder, { recursive: true }));

  describe("names and versions", () => {
    it("reads a chart's name from every form of reference", () => {
      for (const [reference, version] of [
        [`edge/${CHART}`],
        [`./charts/${CHART}/`],
        [`oci://host:5000/${CHART}`],
        [`oci://host/${CHART}@sha256:abc`],
        [`oci://host:5000/a/${CHART}:2026.8.3@sha256:abc`, "2026.8.3"],
        [`https://host/${CHART}-1.18.3-edge.tgz?token=1/2`, "1.18.3-edge"],
        [`C:\\charts\\${CHART}.tar.gz`],
      ]) {
        assert.deepEqual(parseReference(reference), { name: CHART, version }, reference);
      }
    });

    it("takes a range for a release only if all of it is judged alike", () => {
      const releases = {
        "1.9.8": "2.12",
        "~> 1.12": "2.13",
        "1.16.*": "2.14",
        "^1.9.0": "2.14",
        "v2026.8.3": "edge-26.8.3",
        "2025.x": "edge-25.1.1",
        ">=2024.8.0": "edge-24.8.0",
        "21.9.5": "edge-21.9.5",
        "2.15.1-1": "2.15.1",
      };
      for (const [range, expected] of Object.entries(releases)) assert.equal(releaseOfChart(range), expected, range);
      for (const open of ["*", ">=1.0.0", ">=2024.1.0", "2024.x", "2.x", "HEAD", "0.0.0-undefined", ""]) {
        assert.equal(releaseOfChart(open), undefined, open);
      }
    });

    it("leaves the label unchecked for a chart without a version, and judges it once that is pinned or set", () => {
      const floating = helmRelease({ values: good }, { version: "*" });
      assert.match(runPack([floating])[0].message, /version cannot be told.* Pin it, or set settings\.linkerdVersion/);
      const given = (linkerdVersion) => policiesIn(runPack([floating], { config: { settings: { linkerdVersion } } }));
      assert.deepEqual([given("2.20"), given("2.14")], [[], ["kube-system-exempt"]]);
    });

    it("takes the appVersion of a deployed Release, unless the update brings another chart", () => {
      const deployed = (version) => ({
        ...release({ chart: `mirror/${CHART}`, version: "0.3.0", values: good }),
        outputs: { status: { version, appVersion: "stable-2.14.10" } },
      });
      assert.deepEqual([found(deployed("0.3.0")), found(deployed("0.2.0"))], [["kube-system-exempt"], ["unchecked"]]);
    });
  });

  describe("what only looks like Linkerd", () => {
    it("is silent on charts that go with it, use it, or have it switched off", () => {
      const off = kit.chart({
        "Chart.yaml": chartYaml("platform", "1.0.0", { dependencies: [{ name: CHART, tags: ["mesh"] }] }),
        "values.yaml": "tags: { mesh: false }",
      });
      for (const resource of [
        ...["linkerd-jaeger", "linkerd-multicluster-link", "oci://host/linkerd-enterprise-crds:2.18.2"].map((chart) =>
          release({ chart, values: good }),
        ),
        release({ chart: kit.chart({ "Chart.yaml": chartYaml("linkerd-crds", LATEST) }), values: good }),
        release({ chart: off, values: { [CHART]: good } }),
        release({ chart: "repo/platform", values: { [CHART]: { ...ha(1), enabled: false } } }),
        release({ chart: "repo/shop", values: { linkerd: { enabled: true }, ...ha(1) } }),
        release({ chart: "repo/prometheus", values: {} }, "linkerd-prometheus"),
        helmRelease({ dependsOn: [{ name: CHART }] }, { chart: "podinfo" }),
        application({ source: { path: "mesh/linkerd/viz" } }),
        object("monitoring.coreos.com/v1", "PodMonitor", "linkerd/mesh", { spec: { jobLabel: CHART } }),
        { type: "command:local:Command", name: "check", props: { create: "linkerd viz install; linkerd check" } },
      ]) {
        assert.deepEqual(runPack([resource]), [], JSON.stringify(resource.props).slice(0, 200));
      }
    });

    it("reports, and does not block, what has too few signs to judge", () => {
      const resourceNames = { MutatingWebhookConfiguration: ["linkerd-proxy-injector-webhook-config"] };
      for (const resource of [
        release({ chart: "repo/linkerd-wrapper" }),
        release({ chart: "repo/mesh" }, "linkerd"),
        release({ chart: UNKNOWN }, "our-linkerd"),
        release({ chart: "repo/gateway", values: { identityTrustAnchorsPEM: "not PEM" } }),
        release({ chart: "repo/platform", values: { linkerd: { controllerReplicas: 1 } } }),
        { ...release({ chart: "repo/platform" }), outputs: { resourceNames } },
        release({ chart: "repo/platform", values: { [CHART]: UNKNOWN } }),
        release({ chart: "repo/linkerd2", version: "2.9.4", values: { global: UNKNOWN } }),
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "linkerd/mesh", { spec: UNKNOWN }),
        application({ source: UNKNOWN }),
        release({ chart: "argo/argocd-apps", values: { applications: { mesh: { source: { chart: CHART } } } } }),
        helmRelease({ chartRef: { kind: "OCIRepository", name: CHART } }),
        { type: "command:local:Command", name: "helm", props: { create: `helm upgrade -i mesh edge/${CHART}` } },
      ]) {
        assert.deepEqual(found(resource), ["unchecked"], JSON.stringify(resource.props));
      }
    });

    it("does not take a chart that shares the values for a second control plane", () => {
      const [real, other] = [CHART, "repo/extras"].map((chart, index) =>
        release({ chart, version: LATEST, values: good }, `r${index}`),
      );
      assert.deepEqual([found(real, other), found(other, real)], [["unchecked"], ["unchecked"]]);
      assert.deepEqual(found(real, helmRelease({ values: good })), ["webhook-configurations"]);
    });
  });

  describe("local charts", () => {
    it("reads a packed subchart in a packed chart, and takes a broken archive for one that it cannot read", () => {
      const inner = { "Chart.yaml": chartYaml(CHART, "0.1.0", { appVersion: "stable-2.14.10" }) };
      const subchart = fs.readFileSync(kit.chart(inner, { packed: true }));
      const files = { "Chart.yaml": chartYaml("platform", "2026.8.3"), "charts/inner.tgz": subchart };
      const chart = kit.chart(files, { packed: true });
      assert.deepEqual(found(release({ chart, values: { [CHART]: good } })), ["kube-system-exempt"]);
      fs.truncateSync(chart, 40);
      assert.deepEqual(found(release({ chart, values: { [CHART]: good } })), ["unchecked"]);
    });

    for (const format of ["gnu", "pax"]) {
      it(`reads a subchart under a long name in a ${format} archive`, () => {
        const inner = chartYaml(CHART, "0.1.0", { appVersion: "stable-2.14.10" });
        const outer = chartYaml("platform", "2026.8.3");
        const source = kit.chart({ "Chart.yaml": outer, [`charts/${"long".repeat(40)}/Chart.yaml`]: inner });
        const chart = `${source}.tgz`;
        execFileSync("tar", [`--format=${format}`, "-czf", chart, "-C", path.dirname(source), path.basename(source)]);
        assert.deepEqual(found(release({ chart, values: { [CHART]: good } })), ["kube-system-exempt"]);
      });
    }

    it("finds the program from a folder in its own project only", () => {
      const project = kit.chart({ "Pulumi.yaml": "name: shop\nmain: src/index.js", "src/deep/file": "" });
      assert.equal(programFolder("shop", [folder, path.join(project, "src/deep")]), path.join(project, "src"));
      assert.equal(programFolder("other", [project]), undefined);
    });
  });

  describe("the order of values", () => {
    const from = (...names) => names.map((name) => ({ kind: "ConfigMap", name }));
    const holding = (name, values) => configMap(`linkerd/${name}`, { "values.yaml": YAML.stringify(values) });

    it("is Flux's: references in turn, then inline values, then target paths", () => {
      const sources = [holding("one", { ...good, controllerReplicas: 1 }), holding("three", ha(3))];
      const judged = (spec) => found(...sources, helmRelease(spec));
      assert.deepEqual(judged({ valuesFrom: from("one", "three") }), []);
      assert.deepEqual(judged({ valuesFrom: from("three", "one") }), REPLICAS);
      assert.deepEqual(judged({ valuesFrom: from("one"), values: ha(3) }), []);
      assert.deepEqual(judged({ valuesFrom: from("one", "elsewhere") }), ["unchecked"]);
      const targetPath = "identity.issuer.tls.keyPEM";
      const spec = { values: good, valuesFrom: [{ kind: "Secret", name: "key", valuesKey: "k", targetPath }] };
      const key = secret("linkerd/key", { k: kit.stranger.privateKeyPem });
      assert.deepEqual([found(key, helmRelease(spec)), found(helmRelease(spec))], [["identity-config"], ["unchecked"]]);
    });

    it("is Argo CD's, with parameters typed as Helm types them", () => {
      const judged = (helm) => found(application({ source: argoSource({ valuesObject: good, ...helm }) }));
      const replicas = (value, more) => judged({ parameters: [{ name: "controllerReplicas", value, ...more }] });
      assert.deepEqual(judged({ values: "controllerReplicas: 1" }), []);
      assert.deepEqual([replicas("1"), replicas("$ARGOCD_ENV_REPLICAS")], [REPLICAS, ["unchecked"]]);
      assert.deepEqual(replicas("3", { forceString: true }), ["identity-config"]);
      const term = Object.entries({ key: "team", operator: "NotIn", values: "{a,b}" }).map(([key, value]) => ({
        name: `proxyInjector.namespaceSelector.matchExpressions[0].${key}`,
        value,
      }));
      assert.deepEqual(judged({ parameters: term }), ["kube-system-exempt"]);
    });

    it("names a source that it cannot see, without the credentials in its URL", () => {
      const valueFiles = ["https://me:hunter2@git.example/mesh/prod.yaml?token=hunter2"];
      const [{ message }] = runPack([application({ source: argoSource({ valueFiles }) })]);
      assert.match(message, /Application argocd\/mesh takes values from the file "\/mesh\/prod\.yaml"\./);
    });

    it("takes a null for the end of the chart's selector, and a map for more terms", () => {
      const judged = (namespaceSelector) =>
        found(helmRelease({ values: { ...good, proxyInjector: { namespaceSelector } } }));
      assert.deepEqual([null, { matchExpressions: null }].map(judged), Array(2).fill(["kube-system-exempt"]));
      assert.deepEqual(judged({ matchLabels: { "kubernetes.io/metadata.name": "kube-system" } }), []);
    });

    it("merges a Patch into its HelmRelease, and judges one that stands alone by what it sets", () => {
      const { apiVersion, kind } = helmRelease({}).props;
      const patch = object(apiVersion, kind, "linkerd/linkerd", { patch: true, spec: { values: ha(1) } });
      assert.deepEqual(found(helmRelease({ values: good }, {}, "linkerd/linkerd"), patch), REPLICAS);
      assert.deepEqual(found(patch), [...REPLICAS, "unchecked"]);
    });
  });

  it("blocks a HelmRelease before it is applied, and an export that holds one", () => {
    const faulty = helmRelease({ values: { ...good, ...ha(1) } });
    const exported = { type: "linkerd:index:FluxExport", name: "flux", props: { manifests: [faulty.props] } };
    for (const resource of [faulty, exported]) {
      assert.deepEqual(policiesIn(runPack([resource], { isPreview: false }).filter(({ early }) => early)), REPLICAS);
    }
  });

  it("lets a post-renderer excuse only the kinds that it patches", () => {
    const judged = (kustomize) => found(helmRelease({ values: { ...good, ...ha(1) }, postRenderers: [{ kustomize }] }));
    assert.deepEqual(judged({ images: [{ name: "proxy" }] }), REPLICAS);
    assert.deepEqual(judged({ patches: [{ patch: "kind: CronJob" }] }), [...REPLICAS, "unchecked"]);
    assert.deepEqual(judged({ patches: [{ patch: "[]", target: { name: "linkerd-.*" } }] }), ["unchecked"]);
  });

  it("does not hold this cluster's labels for or against another, and follows its own advice", () => {
    const source = argoSource({ valuesObject: good }, { targetRevision: "1.16.11" });
    const remote = application({ source, destination: { name: "west", namespace: "linkerd" } });
    assert.match(runPack([exemption(), remote])[0].message, /goes to another cluster.*labelledNamespaces/);
    assert.deepEqual(runPack([remote], { config: { settings: { labelledNamespaces: ["kube-system"] } } }), []);
  });

  it("neither throws nor shows a key, whatever stands in a field, and never blocks on an unknown", async () => {
    const stacks = await Promise.all([...FLUX, ...ARGO].map((setup) => setup.build(false, kit)));
    const plain = stacks.map((resources) => resources.map(({ type, name, props }) => ({ type, name, props })));
    const pathsIn = (value) =>
      typeof value === "object" && value !== null
        ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])])
        : [];
    const paths = pathsIn(plain).filter((steps) => steps[3] === "spec");
    const key = kit.issuer.privateKeyPem;
    const replacement = fc.constantFrom(UNKNOWN, UNKNOWN, UNKNOWN, null, 7, true, "text", [], [null], {}, key);
    const property = fc.property(fc.constantFrom(...paths), replacement, ([index, ...steps], value) => {
      const resources = structuredClone(plain[index]);
      steps.slice(0, -1).reduce((inner, step) => inner[step], resources)[steps.at(-1)] = value;
      for (const { message, level } of runPack(resources)) {
        assert.ok(!message.includes(key.split("\n")[1]), message);
        assert.ok(value !== UNKNOWN || level === "advisory", message);
      }
    });
    fc.assert(property, { seed: 22, numRuns: 200 });
  });
});
