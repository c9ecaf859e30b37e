import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { LiveCluster } from "../../cluster/live";
import { coreRef } from "../../core/kubernetes/manifest";
import { benchFor } from "../support/connections/bench";
import { FORMS } from "../support/connections/forms";
import { eventually, repoStack, ROOT, useSandbox } from "./support";
import * as mesh from "./support/mesh";

describe("reaching a cluster", () => {
  const sandbox = useSandbox();
  let bench;
  beforeEach(async () => (bench = await benchFor(sandbox())));
  afterEach(() => bench.servers.close());

  async function withEnvironment(env, work) {
    const saved = { ...process.env };
    const become = (variables) => {
      for (const name of Object.keys(process.env)) delete process.env[name];
      for (const [name, value] of Object.entries(variables)) if (value !== undefined) process.env[name] = value;
    };
    become({ ...sandbox().env, ...env });
    return work().finally(() => become(saved));
  }

  it("goes through a proxy in a program that has turned stack traces off", async () => {
    const { settings, env } = await FORMS.HTTPS_PROXY(bench);
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    const namespace = await withEnvironment({ ...env, PATH: bench.withoutKubectl() }, async () =>
      (await LiveCluster.connect(settings)).get(coreRef("Namespace", "kube-system")),
    ).finally(() => (Error.stackTraceLimit = stackTraceLimit));
    assert.equal(namespace.metadata.name, "kube-system");
  });

  // The soak of the same name asks the provider itself.
  describe("as kubectl does, and without it", () => {
    for (const [title, make] of Object.entries(FORMS)) {
      it(title, async () => {
        const { settings, env, refused, throughKubectl } = await make(bench);
        const PATH = throughKubectl || refused ? sandbox().env.PATH : bench.withoutKubectl();
        const reading = withEnvironment({ ...env, PATH }, async () =>
          (await LiveCluster.connect(settings)).get(coreRef("Namespace", "kube-system")),
        );
        if (refused)
          await assert.rejects(reading, ({ message }) => refused.test(message) && !message.includes(bench.token));
        else assert.equal((await reading).metadata.name, "kube-system");

        const { kubeconfig, ...choice } = settings;
        const file = kubeconfig && (fs.existsSync(kubeconfig) ? kubeconfig : bench.write("given", kubeconfig));
        const flags = Object.entries({ ...choice, kubeconfig: file }).map(([flag, value]) => `--${flag}=${value}`);
        const { code, output } = await sandbox().run("kubectl", ["get", "namespace", "default", ...flags], { env });
        assert.equal(code === 0, !refused, output);
      });
    }
  });

  it("leaves no kubectl and no copy of the kubeconfig behind, even when it is killed", async () => {
    const { settings } = await FORMS["a gateway that speaks only HTTP/2"](bench);
    const script = `require(${JSON.stringify(path.join(ROOT, "dist/cluster/live"))}).LiveCluster.connect(${JSON.stringify(settings)})
      .then(() => { console.log(fs.readdirSync(os.tmpdir()).join()); process.kill(process.pid, "SIGKILL"); })`;
    // The shell outlives the program, since the sandbox would otherwise end kubectl itself.
    const command = `node -e "$0"; for n in $(seq 100); do pgrep -s 0 kubectl || break; sleep 0.1; done; sleep 0.5; ! pgrep -s 0 kubectl`;
    const TMPDIR = fs.mkdtempSync(path.join(sandbox().dir, "t"));
    const { code, stdout } = await sandbox().run("sh", ["-c", command, script], { env: { TMPDIR } });
    assert.match(stdout, /meshwright-/);
    assert.equal(code, 0);
    await eventually(() => assert.deepEqual(fs.readdirSync(TMPDIR), []));
  });

  it("works for the repository's stacks with KUBECONFIG as a list, one path or unset", async () => {
    const stack = await repoStack(sandbox(), "prod", { ...mesh.NO_CONTROL_PLANE, kubeContext: "x" });
    const { clusters, ...rest } = bench.config();
    stack.env = { KUBECONFIG: `${bench.write("a", { clusters })}:${bench.write("b", rest)}` };
    await stack.up("--skip-preview");
    assert.ok(await sandbox().api.get(mesh.PATHS.injector));
    stack.env = { KUBECONFIG: bench.write(".kube/config", bench.config()) };
    await stack.preview("--expect-no-changes");
    stack.env = { KUBECONFIG: undefined, HOME: bench.dir };
    await stack.preview("--expect-no-changes");
    await stack.destroy("--skip-preview");
  });

  it("that only the provider can read is a warning in a preview, and a refusal in an update", async () => {
    const admits = ({ headers }) => /pulumi|helm/i.test(headers["user-agent"] ?? "");
    const kubeconfig = JSON.stringify(bench.config(await bench.gateway({ admits })));
    const stack = await mesh.programStack(
      sandbox(),
      `const provider = new k8s.Provider("cluster", { kubeconfig: ${kubeconfig} });
       new linkerd.Mesh("mesh", ${JSON.stringify(mesh.NO_CONTROL_PLANE)}, { provider });`,
    );
    assert.match(
      (await stack.preview()).output,
      /cannot decide the guards[^]*cluster: cannot be read.*401.*existing-object/,
    );
    assert.match(await mesh.refused(sandbox(), stack, "up", "--yes", "--skip-preview"), /cluster: cannot be read.*401/);
  });
});
