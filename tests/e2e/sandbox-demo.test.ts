import assert from "node:assert/strict";
import { Processes } from "../../sandbox/processes";
import { ROOT, ensureToolchain } from "./support";

const { LINKERD_CHARTS, LINKERD_CLI } = process.env;

describe("npm start", () => {
  const start = (...args) =>
    new Processes({ ...process.env, LINKERD_CHARTS: "", SANDBOX_OFFLINE: "1" }, ROOT).run("npm", [
      "start",
      "--silent",
      "--",
      ...args,
    ]);
  before(function () {
    this.timeout(0);
    return ensureToolchain();
  });

  it("deploys prod under both packs, and admits a pod", async () => {
    const { code, output } = await start();
    assert.equal(code, 0, output);
    for (const expected of [
      /linkerd-mesh-prod/,
      /Policies:[^]*linkerd-ha@/,
      /Policies:[^]*linkerd-pki@/,
      /MutatingWebhookConfiguration +linkerd-proxy-injector-webhook-config/,
      /kube-system \(patched\)/,
      /Charts\n +A small stand-in/,
      /^ +linkerd\/linkerd-proxy-injector$/m,
      /issuer.* expires \d{4}-.*\(in 365 days\)/,
      /was admitted, and got a proxy[^]*linkerd-proxy-injector\.linkerd\.svc[^]*The proxy trusts .*CN=/,
    ]) {
      assert.match(output, expected);
    }
    assert.doesNotMatch(output, /PRIVATE KEY/);
  });

  it("ends with linkerd check when it is given the charts", async function () {
    if (!LINKERD_CHARTS || !LINKERD_CLI) this.skip();
    const version = (
      await new Processes(process.env).run(LINKERD_CLI, ["version", "--client", "--short"])
    ).stdout.trim();
    const { code, output } = await start("--charts", LINKERD_CHARTS, "--linkerd-version", version);
    assert.equal(code, 0, output);
    assert.match(output, /linkerd check\n +(\d+) of \1 checks passed/);
  });

  it("names the stacks when given an unknown one", async () => {
    const { code, stderr } = await start("--stack", "prd");
    assert.equal(code, 1);
    assert.match(stderr, /no stack "prd".*dev, prod, staging/);
  });
});
