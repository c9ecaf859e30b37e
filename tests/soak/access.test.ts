import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { createStack, ROOT, tool, useSandbox } from "../e2e/support";
import { REAL_CHARTS, realRelease, withCharts } from "../e2e/support/charts";
import { succeed } from "../e2e/support/checkout";
import { plannedChanges, programStack } from "../e2e/support/mesh";
import { UP } from "../e2e/support/running";
import { policiesFor } from "../support/access-table";
import { merged } from "../support/memory/cluster";
import { resourcesOf, runPack } from "../support/policy-run";

const POLICIES = policiesFor({ web: "10.0.0.1", other: "10.0.0.2", monitor: "fd00::3", plain: "10.0.0.4" });

for (const [name, release, version] of [
  ["2.14", realRelease("stable-2.14.10"), "v1beta1"],
  ["the newest release", REAL_CHARTS, "v1beta3"],
]) {
  (release ? describe : describe.skip)(`the CRDs of ${name} (needs LINKERD_CHARTS and LINKERD_RELEASES)`, () => {
    const sandbox = useSandbox({ realInjector: false });

    it("take every field of every policy in the table", async () => {
      const chart = path.join(release.charts, "linkerd-crds");
      await succeed(
        sandbox(),
        sandbox().dir,
        await tool("helm"),
        "install",
        "crds",
        chart,
        "--wait",
        "--set",
        "installGatewayAPI=true",
      );
      await sandbox().createNamespace("shop");
      const body = (policies) =>
        policies
          .map(
            ([id, args]) =>
              `new linkerd.AccessPolicy("${id}", ${JSON.stringify({ namespace: "shop", podSelector: { app: "cart" }, ...args })});`,
          )
          .join("\n");
      const all = Object.entries(POLICIES);
      if (version === "v1beta1") {
        const audited = await programStack(sandbox(), body(all));
        assert.match((await audited.pulumi("preview")).output, /audit: .*Linkerd 2.16 or later/);
      }
      // A server-side apply fails on a field that the schema lacks.
      const taken = all.filter(([, { audit }]) => !audit || version !== "v1beta1");
      const stack = await programStack(sandbox(), body(taken));
      await stack.succeed(...UP);
      const servers = await sandbox().api.list(`/apis/policy.linkerd.io/${version}/namespaces/shop/servers`);
      assert.equal(servers.length, taken.length);
      assert.deepEqual(await plannedChanges(stack, "--refresh"), []);
    });
  });
}

(REAL_CHARTS ? describe : describe.skip)("a YAML program with a mesh and an application (needs LINKERD_CHARTS)", () => {
  const sandbox = useSandbox({ realInjector: false });

  it("previews and installs both on an empty cluster, and then has no change", async () => {
    await tool("pulumi-language-yaml");
    const cart = {
      namespace: "${shop.name}",
      podSelector: { app: "cart" },
      ...POLICIES.http,
      port: "8080",
      probePaths: ["/up"],
    };
    const resources = {
      mesh: { type: "linkerd:Mesh", properties: withCharts(REAL_CHARTS) },
      shop: {
        type: "linkerd:MeshedNamespace",
        properties: { defaultPolicy: "deny" },
        options: { dependsOn: ["${mesh}"] },
      },
      cart: { type: "linkerd:AccessPolicy", properties: cart },
    };
    const stack = await createStack(sandbox(), {
      files: { "Pulumi.yaml": YAML.stringify({ name: "test", runtime: "yaml", resources }) },
    });
    await stack.succeed("package", "add", ROOT);
    await stack.up();
    const servers = await sandbox().api.list("/apis/policy.linkerd.io/v1beta3/namespaces/shop/servers");
    assert.deepEqual(
      servers.map(({ spec }) => spec.port),
      [8080, "linkerd-admin"],
    );
    await stack.preview("--expect-no-changes");
  });
});

const SAMPLES = process.env.LINKERD_SAMPLES;

(SAMPLES ? describe : describe.skip)("Linkerd's sample applications (needs LINKERD_SAMPLES)", () => {
  for (const files of [
    "booksapp",
    "emojivoto emojivoto-policy",
    "emojivoto-daemonset",
    "emojivoto-statefulset",
    "nodevoto",
  ])
    it(`are not blocked by the pack, meshed or not: ${files}`, () => {
      const read = (file) => YAML.parseAllDocuments(fs.readFileSync(path.join(SAMPLES, `${file}.yml`), "utf8"));
      const objects = files
        .split(" ")
        .flatMap(read)
        .flatMap((document) => document.toJS() ?? []);
      const asking = { spec: { template: { metadata: { annotations: { "linkerd.io/inject": "enabled" } } } } };
      assert.ok(objects.some(({ spec }) => spec?.template));
      for (const all of [objects, objects.map((one) => (one.spec?.template ? merged(one, asking) : one))]) {
        const found = runPack(resourcesOf(all), { pack: "linkerd-workloads" });
        assert.deepEqual(
          found.filter(({ level }) => level === "mandatory"),
          [],
        );
      }
    });
});
