import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { withDefaults } from "../../core/args/defaults";
import { meshProblems } from "../../core/args/schemas";
import { PLACEHOLDERS } from "../../core/linkerd/chart-objects";
import { chartValues, OWNED_VALUES } from "../../core/linkerd/chart-values";
import { EXTENSION_IDS, EXTENSIONS, extensionValues } from "../../core/linkerd/extensions";
import { chartDefaults } from "../../core/linkerd/values/defaults";
import { nearMisses } from "../../core/linkerd/values/spelling";
import { fromLeaves, isSameValue, leavesOf } from "../../core/linkerd/values/tree";
import { linkerdVersion } from "../../core/linkerd/version";
import { objectsAt, valueAt } from "../../core/overlay/paths";
import { readYaml } from "../../core/yaml";
import { tool } from "../e2e/support";
import { realRelease } from "../e2e/support/charts";

const RELEASES =
  "stable-2.14.10 edge-24.2.4 edge-24.8.2 edge-24.11.8 edge-25.4.4 edge-25.10.7 edge-26.6.3 edge-26.8.3".split(" ");
const CONTROL_PLANE = "linkerd-control-plane";
const REGISTRY = "registry.example.test/mirror";

for (const name of RELEASES) {
  const { charts } = realRelease(name) ?? {};
  const read = (chart, file) => fs.readFileSync(path.join(charts, chart, file), "utf8");
  const valuesOf = (chart) => readYaml(read(chart, "values.yaml"));

  (charts ? describe : describe.skip)(`the charts of ${name} (needs LINKERD_RELEASES)`, () => {
    it("have and read no key that is taken for a misspelling", () => {
      for (const chart of [CONTROL_PLANE, ...EXTENSION_IDS.map((id) => EXTENSIONS[id].chart)]) {
        const files = fs.readdirSync(path.join(charts, chart), { recursive: true });
        // An extension passes other values than its own to the partials.
        const templates = files.filter(
          (file) => /templates\/.*\.(tpl|yaml)$/.test(file) && (chart === CONTROL_PLANE || !file.includes("partials")),
        );
        const paths = templates.flatMap((file) => read(chart, file).match(/(?<=\.Values\.)\w+(\.\w+)*/g) ?? []);
        const all = [
          ...files.filter((file) => /^values(-ha)?\.yaml$/.test(file)).map((file) => readYaml(read(chart, file))),
          ...paths.map((one) => fromLeaves([[one.split("."), 1]])),
        ];
        assert.ok(paths.length > 20);
        assert.deepEqual(
          all.flatMap((values) => nearMisses(chart, values)),
          [],
          chart,
        );
      }
    });

    it("have the defaults that an adoption assumes", () => {
      const assumed = chartDefaults(linkerdVersion(name));
      const isOwned = (at) => Object.keys(OWNED_VALUES).some((owned) => `${at.join(".")}.`.startsWith(`${owned}.`));
      const wrong = leavesOf(valuesOf(CONTROL_PLANE)).filter(
        ([at, value]) => !isOwned(at) && !isSameValue(value, valueAt(assumed, ...at)),
      );
      assert.deepEqual(wrong, [[["linkerdVersion"], name]]);
    });

    it("take the pasted defaults of the CNI plugin and multicluster", () => {
      const extensions = {
        cni: { values: valuesOf("linkerd2-cni") },
        multicluster: { values: valuesOf("linkerd-multicluster") },
      };
      assert.deepEqual(meshProblems({ linkerdVersion: name, controlPlane: { charts }, extensions }), []);
    });

    it("pull every image from images.registry, with the pull Secret", async () => {
      const helm = await tool("helm");
      const render = (chart, values) => {
        const args = ["template", chart, path.join(charts, chart), "--kube-version=1.34.0", "--no-hooks", "--values=-"];
        const text = execFileSync(helm, args, { input: JSON.stringify(values), encoding: "utf8" });
        return YAML.parseAllDocuments(text, { uniqueKeys: false }).flatMap((document) => document.toJS() ?? []);
      };
      const settings = withDefaults({
        linkerdVersion: name,
        images: { registry: REGISTRY, pullSecrets: ["mirror"] },
        extensions: {
          viz: {},
          cni: { values: { repairController: { enabled: true } } },
          multicluster: { values: { controllers: [{ link: { ref: { name: "west" } } }] } },
        },
      });
      const objects = [
        ...render(CONTROL_PLANE, chartValues(settings, PLACEHOLDERS, "")),
        ...EXTENSION_IDS.flatMap((id) => render(EXTENSIONS[id].chart, extensionValues(id, settings))),
      ];
      const pods = [
        ["spec", "template", "spec"],
        ["spec", "jobTemplate", "spec", "template", "spec"],
      ].flatMap((at) => objectsAt(objects, at));
      // The injector takes its images from these.
      const configured = leavesOf(
        readYaml(objects.find(({ metadata }) => metadata.name === "linkerd-config").data.values),
      );
      const images = [
        ...["containers", "initContainers"].flatMap((list) => objectsAt(pods, [list])).map(({ image }) => image),
        ...configured.filter(([at]) => /(image\.name|Image)$/.test(at.join("."))).map(([, image]) => image),
      ];
      assert.ok(images.length > 20);
      assert.deepEqual(
        images.filter((image) => !RegExp(`^${REGISTRY}/[\\w-]+(:[\\w.-]+)?$`).test(image)),
        [],
      );
      const accountOf = ({ serviceAccountName }) =>
        objects.find(({ kind, metadata }) => kind === "ServiceAccount" && metadata.name === serviceAccountName);
      assert.deepEqual(
        pods
          .filter((pod) => ![pod, accountOf(pod)].some((one) => one?.imagePullSecrets?.[0].name === "mirror"))
          .map((pod) => pod.serviceAccountName),
        [],
      );
    });
  });
}
