/** The upgrade that moves the proxy from `containers` to `initContainers`, after each way of installing. */
import assert from "node:assert/strict";
import * as pki from "../../support/pki";
import { repoStack, useSandbox } from ".";
import { withCharts } from "./charts";
import { helmInstall } from "./helm";
import * as mesh from "./mesh";

export const DESTINATION = "/apis/apps/v1/namespaces/linkerd/deployments/linkerd-destination";

/** `releases` gives the older and the newer, each with its `charts`, `linkerdVersion` and any `values`. */
export function sidecarUpgradeTests(releases, helmModes) {
  async function assertUpgrades(sandbox, stack) {
    const before = await sandbox.api.get(DESTINATION);
    const lists = ({ spec }) =>
      ["containers", "initContainers"].filter((list) =>
        spec.template.spec[list]?.some(({ name }) => name === "linkerd-proxy"),
      );
    assert.deepEqual(lists(before), ["containers"]);
    assert.deepEqual(await mesh.plannedChanges(stack), []);

    stack.configure(withCharts(releases()[1], releases()[1].values));
    await stack.up();
    const after = await sandbox.api.get(DESTINATION);
    assert.deepEqual([lists(after), after.metadata.uid], [["initContainers"], before.metadata.uid]);
    assert.deepEqual(await mesh.plannedChanges(stack, "--refresh"), []);
  }

  describe("after a fresh install", () => {
    const sandbox = useSandbox({ realInjector: false });

    it("goes through, with no diff afterwards", async () => {
      const stack = await repoStack(sandbox(), "staging", withCharts(releases()[0], releases()[0].values));
      await stack.up("--skip-preview");
      // What providers leave from 4.29 on, so that an older one meets it too.
      const { managedFields } = (await sandbox().api.get(DESTINATION)).metadata;
      const created = managedFields.find(({ manager }) => manager.startsWith("pulumi-kubernetes"));
      Object.assign(created, { manager: "pulumi-kubernetes", operation: "Update" });
      await sandbox().api.patch(DESTINATION, { metadata: { managedFields } });
      await assertUpgrades(sandbox(), stack);
    });
  });

  for (const mode of helmModes) {
    describe(`after adoption from helm install ${mode}`, () => {
      const sandbox = useSandbox({ realInjector: false });

      it("drops the setting that the args clear, keeps a third party's, and goes through", async () => {
        const [older] = releases();
        const anchor = await pki.root();
        const values = {
          ...older.values,
          ...(await pki.chartIdentity(anchor)),
          priorityClassName: "system-cluster-critical",
        };
        await helmInstall(sandbox(), older, values, mode);
        const theirs = { metadata: { annotations: { "example.test/watched": "true" } } };
        await sandbox().api.patch(`${DESTINATION}?fieldManager=watcher`, theirs);

        const trustAnchors = { authorities: { existing: { certPem: anchor.certPem } } };
        const stack = await repoStack(sandbox(), "staging", {
          ...withCharts(older, { ...older.values, priorityClassName: "" }),
          adopt: true,
          trustAnchors,
        });
        const key = "trustAnchors.authorities.existing.privateKeyPem";
        await stack.succeed("config", "set", "--path", "--secret", key, "--", anchor.privateKeyPem);
        const { output } = await stack.up();
        assert.match(output, /linkerd-destination loses .*spec.template.spec.priorityClassName/);
        await assertUpgrades(sandbox(), stack);

        const { metadata, spec } = await sandbox().api.get(DESTINATION);
        assert.equal(spec.template.spec.priorityClassName, undefined);
        assert.equal(metadata.annotations["example.test/watched"], "true");
        for (const path of [DESTINATION, mesh.PATHS.injector]) {
          const { managedFields } = (await sandbox().api.get(path)).metadata;
          assert.doesNotMatch(managedFields.map(({ manager }) => manager).join(), /helm/i);
        }
      });
    });
  }
}
