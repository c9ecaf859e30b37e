import assert from "node:assert/strict";
import { useSandbox } from "./support";
import { EXEMPTION_LABEL, program, programStack, refused } from "./support/mesh";

const PATH = "/api/v1/namespaces/kube-system";

describe("NamespaceExemption", () => {
  const sandbox = useSandbox();
  const label = async () => (await sandbox().api.get(PATH)).metadata.labels[EXEMPTION_LABEL];
  const setLabel = (value) => sandbox().api.patch(PATH, { metadata: { labels: { [EXEMPTION_LABEL]: value } } });
  const exemption = (name, args = {}) => `new linkerd.NamespaceExemption("${name}", ${JSON.stringify(args)});`;
  let first;

  /** The label's value at every change of kube-system while `work` runs. */
  async function labelsDuring(work) {
    const from = (await sandbox().api.get(PATH)).metadata.resourceVersion;
    await work();
    const query = `watch=true&timeoutSeconds=1&resourceVersion=${from}&fieldSelector=metadata.name=kube-system`;
    const events = (await (await sandbox().api.open("GET", `/api/v1/namespaces?${query}`)).toArray()).join("");
    return events
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).object.metadata.labels[EXEMPTION_LABEL]);
  }

  it("keeps the label while another stack holds it", async () => {
    first = await programStack(sandbox(), exemption("a"));
    const second = await programStack(sandbox(), exemption("a"));
    await first.up("--skip-preview");
    await second.up("--skip-preview");
    await second.destroy("--skip-preview");
    assert.equal(await label(), "disabled");
  });

  it("never drops the label when renamed or replaced", async () => {
    const seen = await labelsDuring(async () => {
      first.write(program(exemption("b")));
      await first.up("--skip-preview");
      assert.match((await first.up("--skip-preview", "--replace", "**NamespacePatch::b")).output, /1 replaced/);
    });
    assert.ok(seen.length >= 4, "each new patch arrives, and each old one leaves");
    assert.deepEqual([...new Set(seen)], ["disabled"]);
  });

  it("brings a removed label back with up --refresh", async () => {
    await setLabel(null);
    await first.up("--skip-preview", "--refresh");
    assert.equal(await label(), "disabled");
  });

  it("reports someone else's value, a mistyped namespace and client-side apply", async () => {
    await setLabel("enabled");
    const stack = await programStack(sandbox(), exemption("conflict") + exemption("typo", { namespace: "kube-sytem" }));
    const output = await refused(sandbox(), stack, "up", "--yes", "--skip-preview");
    assert.match(output, /Namespace kube-system: has .* set to "enabled" by someone else/);
    assert.match(output, /Namespace kube-sytem: does not exist/);
    assert.equal(await sandbox().api.get("/api/v1/namespaces/kube-sytem"), undefined);

    // On its own, since another refusal may end the run before this provider has started.
    stack.write(
      program(`const provider = new k8s.Provider("csa", { enableServerSideApply: false });
        new linkerd.NamespaceExemption("csa", { namespace: "default" }, { provider });`),
    );
    assert.match(
      await refused(sandbox(), stack, "up", "--yes", "--skip-preview"),
      /enableServerSideApply: false is not supported: patches need server-side apply/,
    );
  });

  it("overwrites with force, and stays with retainOnDelete", async () => {
    first.write(program(exemption("b", { force: true, retainOnDelete: true })));
    await first.up("--skip-preview", "--refresh");
    await first.destroy("--skip-preview");
    assert.equal(await label(), "disabled");
  });

  it("labels a namespace that the same update creates", async () => {
    const stack = await programStack(
      sandbox(),
      `const jobs = new k8s.core.v1.Namespace("jobs", { metadata: { name: "jobs" } });
       new linkerd.NamespaceExemption("jobs", { namespace: "jobs" }, { dependsOn: jobs });`,
    );
    await stack.up();
    assert.equal((await sandbox().api.get("/api/v1/namespaces/jobs")).metadata.labels[EXEMPTION_LABEL], "disabled");
  });
});
