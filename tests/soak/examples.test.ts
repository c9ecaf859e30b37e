import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as path from "node:path";
import { text } from "node:stream/consumers";
import * as YAML from "yaml";
import { hasProxy } from "../../core/linkerd/injection";
import { openWorkspace } from "../../sandbox/workspace";
import {
  createStack,
  ensureToolchain,
  eventually,
  hasHost,
  repoStack,
  ROOT,
  startSandbox,
  tool,
  useSandbox,
} from "../e2e/support";
import { servePolicyKinds } from "../e2e/support/access";
import { SMALL_CHARTS, withCharts } from "../e2e/support/charts";
import { succeed } from "../e2e/support/checkout";
import { copyExample } from "../e2e/support/examples";
import { certificatesOf, EXEMPTION_LABEL, PATHS, secretData, untilInjecting } from "../e2e/support/mesh";
import { kubeconfigAs, MESHWRIGHT } from "../e2e/support/meshwright";
import { Reader } from "../e2e/support/reader";
import { CONFIG } from "../e2e/support/running";
import { startVault } from "../e2e/support/vault";
import { readPage } from "../support/markdown";
import { stepsOf } from "../support/pages";

const readYaml = (...names) => YAML.parse(fs.readFileSync(path.join(...names), "utf8"));
const bundleIn = async ({ api }) => (await api.get(PATHS.trustRoots)).data["ca-bundle.crt"].trim();
const valuesIn = async ({ api }) => YAML.parse((await api.get(CONFIG)).data.values);
const issuerIn = async (sandbox) => certificatesOf((await secretData(sandbox, PATHS.issuer))["tls.crt"])[0];

async function assertMeshed(sandbox, failurePolicy = "Fail") {
  assert.equal((await sandbox.api.get(PATHS.injector)).webhooks[0].failurePolicy, failurePolicy);
  await untilInjecting(sandbox, "default");
}

describe("examples/applications", () => {
  const sandbox = useSandbox({ realInjector: false });

  it("starts each pod of the second stack with a proxy, and passes the pack", async () => {
    await servePolicyKinds(sandbox());
    await (await copyExample(sandbox(), "applications")).followReadme();
    const pods = await sandbox().api.list("/api/v1/namespaces/shop/pods");
    assert.deepEqual(pods.map(hasProxy), [true, true]);
  });
});

describe("examples/eks", () => {
  const sandbox = useSandbox({ realInjector: false });

  it("installs with a kubeconfig from another stack's outputs, and tokens from a stand-in for aws", async () => {
    const { clusters, users } = readYaml(sandbox().kubeconfig);
    const outputs = {
      clusterName: "shop",
      region: "eu-west-1",
      endpoint: clusters[0].cluster.server,
      certificateAuthority: clusters[0].cluster["certificate-authority-data"],
      vpcCidr: "10.42.0.0/16",
      serviceCidr: "172.20.0.0/16",
    };
    const program = `module.exports = ${JSON.stringify(outputs)};`;
    await (await createStack(sandbox(), { project: "eks", stack: "prod", program })).up("--skip-preview");

    // First on the sandbox's PATH, so that a real AWS CLI is never run.
    const status = { token: users[0].user.token };
    const answer = { apiVersion: "client.authentication.k8s.io/v1beta1", kind: "ExecCredential", status };
    const script = `#!/bin/sh
      [ "$*" = "eks get-token --cluster-name shop --region eu-west-1 --output json" ] && echo '${JSON.stringify(answer)}'`;
    fs.writeFileSync(path.join(sandbox().dir, "bin/aws"), script, { mode: 0o755 });

    const variables = { CLUSTER_STACK: "organization/eks/prod", KUBECONFIG: path.join(sandbox().dir, "none") };
    const example = await copyExample(sandbox(), "eks", variables);
    await example.followReadme();
    await assertMeshed(sandbox());
    assert.equal((await valuesIn(sandbox())).clusterNetworks, "10.42.0.0/16,172.20.0.0/16");
    assert.ok(!(await example.run("pulumi stack export --show-secrets")).includes(status.token));
  });
});

describe("examples/status-cronjob", () => {
  const sandbox = useSandbox({ realInjector: false });

  it("sends metrics to a stand-in for the Pushgateway, under its own account", async () => {
    await (await repoStack(sandbox(), "prod", withCharts(SMALL_CHARTS))).up("--skip-preview");
    await untilInjecting(sandbox(), "default");
    const folder = path.join(ROOT, "examples/status-cronjob");
    const reader = new Reader(sandbox(), folder, { CONTEXT: sandbox().context });
    await reader.follow(stepsOf(readPage("examples/status-cronjob/README.md")));
    const { template } = readYaml(folder, "cronjob.yaml").spec.jobTemplate.spec;
    await eventually(async () => (await sandbox().admit("meshwright", { spec: template.spec })).allowed);

    let pushed;
    const gateway = http.createServer(async (request, response) => {
      pushed = `${request.method} ${request.url}\n${await text(request)}`;
      response.end();
    });
    await once(gateway.listen(0, "127.0.0.1").unref(), "listening");
    const script = `#!/bin/sh\nexec ${process.execPath} ${MESHWRIGHT} "$@"`;
    fs.writeFileSync(path.join(sandbox().dir, "bin/meshwright"), script, { mode: 0o755 });
    const env = {
      KUBECONFIG: kubeconfigAs(sandbox(), "system:serviceaccount:meshwright:status"),
      PUSHGATEWAY: `http://127.0.0.1:${gateway.address().port}`,
    };
    const [program, ...args] = template.spec.containers[0].command;
    const { code, output } = await sandbox().run(program, args, { env });
    assert.equal(code, 0, output);
    assert.match(
      pushed,
      /^PUT \/metrics\/job\/meshwright\n.*_status{context=""} 0\n.*_unchecked{context=""} 1\n/s,
      output,
    );
  });
});

describe("examples/vault", () => {
  before(() => tool("pulumi-resource-vault"));
  const sandbox = useSandbox({ realInjector: false });

  it("installs under a root that a real Vault holds", async () => {
    const vault = await startVault(sandbox());
    const root = await vault.addRoot("pki");
    const example = await copyExample(sandbox(), "vault", { VAULT_ADDR: vault.address, VAULT_TOKEN: vault.token });
    await example.followReadme();
    await assertMeshed(sandbox());
    assert.equal(await bundleIn(sandbox()), root);
    assert.ok((await issuerIn(sandbox())).verify(certificatesOf(root)[0].publicKey));
  });
});

describe("examples/fleet", () => {
  let workspace, cluster;
  before(async function () {
    this.timeout(0);
    workspace = openWorkspace(await ensureToolchain());
  });
  after(() => Promise.all([cluster?.stop(), workspace?.stop()]));

  /** One cluster at a time, which spares a small machine. */
  async function switchTo(name) {
    await cluster?.stop();
    cluster = await startSandbox({ realInjector: false });
    const config = readYaml(cluster.kubeconfig);
    const contexts = [{ ...config.contexts[0], name }];
    fs.writeFileSync(workspace.kubeconfig, YAML.stringify({ ...config, contexts, "current-context": name }));
  }

  it("gives two clusters one anchor, and does not sign with a new one while a peer is unread", async () => {
    const example = await copyExample(workspace, "fleet");
    let east;
    await example.followReadme(async (line) => {
      if (line === "pulumi stack init east") await switchTo("east");
      if (line !== "pulumi stack init west") return;
      await assertMeshed(cluster);
      east = { bundle: await bundleIn(cluster), issuer: await issuerIn(cluster) };
      await switchTo("west");
    });

    await assertMeshed(cluster);
    const [bundle, issuer] = [await bundleIn(cluster), await issuerIn(cluster)];
    assert.ok(bundle.includes(east.bundle) && certificatesOf(bundle).length === 2);
    assert.ok(issuer.verify(certificatesOf(east.bundle)[0].publicKey));
    assert.ok(!issuer.publicKey.equals(east.issuer.publicKey));
    const { trustAnchors } = JSON.parse(await example.run("pulumi stack output rotation --stack west"));
    assert.deepEqual(
      trustAnchors.blockers.flatMap(({ peer }) => peer ?? []),
      ["east"],
    );
  });
});

describe("examples/flux", () => {
  before(async () => {
    for (const name of ["sops", "age-keygen", "helm"]) await tool(name);
  });
  const sandbox = useSandbox({ realInjector: false });

  it("exports without a cluster what admits a pod, once each Kustomization's folder is applied", async () => {
    const key = path.join(sandbox().dir, "age.key");
    const run = (...command) => succeed(sandbox(), sandbox().dir, ...command);
    await run("age-keygen", "-o", key);
    const recipient = (await run("age-keygen", "-y", key)).trim();
    const variables = { AGE_RECIPIENT: recipient, KUBECONFIG: path.join(sandbox().dir, "none") };
    const example = await copyExample(sandbox(), "flux", variables);
    await example.followReadme();
    assert.equal(await sandbox().api.get(PATHS.namespace), undefined);

    const read = (file) => YAML.parse(fs.readFileSync(path.join(example.dir, "exports/prod/flux", file), "utf8"));
    for (const { spec } of read("kustomization.yaml").resources.map(read)) {
      const folder = path.join(example.dir, spec.path);
      const secrets = fs.readdirSync(folder).filter((file) => file.startsWith("secret_"));
      for (const file of spec.decryption ? secrets : [])
        await run("env", `SOPS_AGE_KEY_FILE=${key}`, "sops", "decrypt", "--in-place", path.join(folder, file));
      await run("kubectl", "apply", "--server-side", "--force-conflicts", "--kustomize", folder);
      if (spec.wait) await run("kubectl", "wait", "-n", "linkerd", "deploy", "--all", "--for=condition=Available");
    }
    await assertMeshed(sandbox());
    const { metadata } = await sandbox().api.get("/api/v1/namespaces/flux-system");
    assert.equal(metadata.labels[EXEMPTION_LABEL], "disabled");
  });
});

describe("examples/yaml", () => {
  before(() => tool("pulumi-language-yaml"));
  const sandbox = useSandbox({ realInjector: false });

  it("installs, with its chart values", async () => {
    await (await copyExample(sandbox(), "yaml")).followReadme();
    await assertMeshed(sandbox());
    assert.equal((await valuesIn(sandbox())).proxy.logLevel, "warn");
  });
});

describe("examples/python", () => {
  before(function () {
    if (!hasHost("python")) this.skip();
  });
  const sandbox = useSandbox({ realInjector: false });

  it("installs, with its chart values (needs Python's host in LANGUAGE_HOSTS)", async () => {
    await (await copyExample(sandbox(), "python")).followReadme();
    await assertMeshed(sandbox());
    assert.equal((await valuesIn(sandbox())).proxy.logLevel, "warn");
  });
});

describe("examples/packs-in-ci", function () {
  this.bail(true);
  const sandbox = useSandbox({ realInjector: false });
  let example;

  it("passes its unit test and the packs, which show the waiver", async () => {
    example = await copyExample(sandbox(), "packs-in-ci");
    await example.followReadme();
  });

  it("is deployed by the commands of its workflow", async () => {
    const { steps } = readYaml(example.dir, ".github/workflows/mesh.yml").jobs.mesh;
    for (const { run } of steps) if (run) await example.run(run);
    await assertMeshed(sandbox(), "Ignore");
  });

  it("is blocked without the waiver", async () => {
    const config = readYaml(example.dir, "policy.json");
    delete config["ha-failure-policy"].waivers;
    fs.writeFileSync(path.join(example.dir, "policy.json"), JSON.stringify(config));
    assert.match(await example.run("npm run preview", { fails: true }), /\[mandatory\] +ha-failure-policy/);
  });
});
