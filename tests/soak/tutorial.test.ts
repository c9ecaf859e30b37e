import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { SANDBOX_CHART_VALUES, useSandbox } from "../e2e/support";
import { REAL_CHARTS, SMALL_CHARTS } from "../e2e/support/charts";
import { packageToInstall } from "../e2e/support/checkout";
import { certificatesOf, metadataOf, PATHS } from "../e2e/support/mesh";
import { podsOf } from "../e2e/support/meshwright";
import { Reader } from "../e2e/support/reader";
import { readPage } from "../support/markdown";
import { stepsOf } from "../support/pages";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Linkerd's default `clusterNetworks` cover kind's and k3d's addresses. In this copy they cover the sandbox's. */
function copyRealCharts({ dir }) {
  const folder = path.join(dir, "charts");
  fs.cpSync(REAL_CHARTS.charts, folder, { recursive: true });
  const file = path.join(folder, "linkerd-control-plane/values.yaml");
  const values = YAML.parseDocument(fs.readFileSync(file, "utf8"));
  values.set("clusterNetworks", SANDBOX_CHART_VALUES.clusterNetworks);
  fs.writeFileSync(file, String(values));
  return folder;
}

describe(`the tutorial, on ${REAL_CHARTS ? "Linkerd's" : "the small"} charts`, function () {
  this.bail(true);
  const sandbox = useSandbox({ realInjector: Boolean(REAL_CHARTS) });
  const steps = stepsOf(readPage("docs/tutorial.md"));
  const bundle = async () => (await sandbox().api.get(PATHS.trustRoots)).data["ca-bundle.crt"];
  let reader, home, installed;

  before(async () => {
    home = fs.mkdtempSync(path.join(sandbox().dir, "home-"));
    reader = new Reader(sandbox(), home, {
      PACKAGE: await packageToInstall(sandbox()),
      CONTEXT: sandbox().context,
      CHARTS: REAL_CHARTS ? copyRealCharts(sandbox()) : SMALL_CHARTS.charts,
      PROPAGATION: "2",
    });
  });

  const assertUntouched = async () =>
    assert.deepEqual(await metadataOf(sandbox(), "resourceVersion"), installed.versions);

  /** What the page says of the cluster, by the section after which it must hold. */
  const claims = {
    "2. Make a project": () => assert.ok(fs.existsSync(path.join(reader.cwd, ".pulumi/stacks/mesh-tutorial"))),
    "3. Install the mesh": async () => {
      installed = { bundle: await bundle(), versions: await metadataOf(sandbox(), "resourceVersion") };
      assert.ok(Object.values(installed.versions).every(Boolean));
    },
    "5. Try to replace the root": assertUntouched,
    "6. Let a policy block a mistake": assertUntouched,
    "7. Rotate the root": async () => {
      const now = await bundle();
      assert.equal(certificatesOf(now).length, 1);
      assert.notEqual(now, installed.bundle);
      const [{ spec }] = await podsOf(sandbox(), "web", "shop");
      const { env } = [...spec.containers, ...spec.initContainers].find(({ name }) => name === "linkerd-proxy");
      assert.equal(env.find(({ name }) => name.endsWith("_TRUST_ANCHORS")).value.trim(), now.trim());
    },
    "8. Clean up": async () => {
      assert.deepEqual(Object.values(await metadataOf(sandbox(), "uid")).filter(Boolean), []);
      assert.ok(await sandbox().api.get(`${CRDS}/serviceprofiles.linkerd.io`), "the CRDs have gone");
      assert.deepEqual(fs.readdirSync(home), []);
    },
  };

  for (const section of new Set([...steps.map(({ heading }) => heading), ...Object.keys(claims)])) {
    it(section, async () => {
      const own = steps.filter(({ heading }) => heading === section);
      assert.ok(own.length > 0, "the page has no such section");
      await reader.follow(own);
      await claims[section]?.();
    });
  }

  it("printed all that the page quotes", () => reader.assertQuotes());
});
