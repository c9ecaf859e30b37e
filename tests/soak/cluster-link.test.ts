import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { eventually, PACKS, useSandbox } from "../e2e/support";
import { REAL_CHARTS, withCharts } from "../e2e/support/charts";
import { succeed } from "../e2e/support/checkout";
import { kubeconfigIn, linkedObjects, linkPaths, refusedLink, uidsOf } from "../e2e/support/link";
import * as mesh from "../e2e/support/mesh";
import * as pki from "../support/pki";

const CLI = process.env.LINKERD_CLI;
const CHART = REAL_CHARTS && path.join(REAL_CHARTS.charts, "linkerd-multicluster");
const GATEWAYS = "/api/v1/namespaces/linkerd-multicluster/services";
const ADDRESSES = [{ ip: "192.0.2.7" }, { hostname: "west.example.test" }];

/** By cluster name: the args, and the flags that ask `link-gen` for the same. */
const CASES = {
  flat: [{ mode: "flat" }, ["--gateway=false"]],
  federated: [{ mode: "federated" }, ["--gateway=false", "--remote-discovery-selector="]],
  custom: [
    {
      remote: {
        context: "linkerd-dev",
        apiServerAddress: "https://west.example.test:6443",
        serviceAccountName: "east",
      },
      gateway: { addresses: ["192.0.2.8", "door.example.test"], port: 443 },
      selector: { matchLabels: { team: "shop" } },
      remoteDiscoverySelector: { matchExpressions: [{ key: "tier", operator: "In", values: ["api", "web"] }] },
      federatedServiceSelector: { matchExpressions: [{ key: "global", operator: "Exists" }] },
      excludedLabels: ["cost", "yes"],
      excludedAnnotations: ["example.test/*"],
    },
    [
      ...[
        "--context=linkerd-dev",
        "--api-server-address=https://west.example.test:6443",
        "--service-account-name=east",
      ],
      ...["--gateway-addresses=192.0.2.8,door.example.test", "--gateway-port=443", "--selector=team=shop"],
      ...["--remote-discovery-selector=tier in (api,web)", "--federated-service-selector=global"],
      ...["--excluded-labels=cost,yes", "--excluded-annotations=example.test/*"],
    ],
  ],
  nodes: [
    { gateway: { name: "nodes", namespace: "default", addresses: ["192.0.2.9"] } },
    ["--gateway-name=nodes", "--gateway-namespace=default", "--gateway-addresses=192.0.2.9"],
  ],
};

const available = CLI && CHART && fs.existsSync(CHART) && !REAL_CHARTS.linkerdVersion.startsWith("stable");

(available ? describe : describe.skip)("links between two clusters (needs LINKERD_CLI and LINKERD_CHARTS)", () => {
  const [east, west] = [useSandbox({ realInjector: false }), useSandbox({ realInjector: false })];
  const json = JSON.stringify;
  const linkGen = (name, flags = []) =>
    succeed(west(), west().dir, CLI, "multicluster", "link-gen", `--cluster-name=${name}`, ...flags);
  const linkTo = (name, args = {}, opts = "{}") => {
    const apiServerAddress = /https:[^"\s]+/.exec(remoteKubeconfig)[0];
    const remote = { kubeconfig: remoteKubeconfig, apiServerAddress, ...args.remote };
    return `new linkerd.ClusterLink("to-${name}", ${json({ clusterName: name, ...args, remote })}, ${opts});`;
  };
  const allCases = (changes = {}) =>
    Object.entries(CASES)
      .map(([name, [args]]) => linkTo(name, { ...args, ...changes[name] }))
      .join("\n");
  let root, remoteKubeconfig, both, links, exporting;

  /** The API server gives `link-gen`'s objects its defaults, in a dry run under another name. */
  async function assertAsLinkGen(name, flags) {
    const printed = YAML.parseAllDocuments(await linkGen(name, flags)).flatMap((one) => one.toJS() ?? []);
    const live = await linkedObjects(east(), name);
    assert.equal(printed.length, 3);
    const essence = ({ metadata: { namespace, labels, annotations = {} }, ...rest }) => {
      const shared = Object.entries(annotations).filter(([key]) => !/^(pulumi.com|linkerd.meshwright.io)\//.test(key));
      return { ...rest, namespace, labels, annotations: Object.fromEntries(shared) };
    };
    for (const [at, object] of printed.entries()) {
      const url = `${path.dirname(linkPaths(name)[at])}?dryRun=All`;
      const stored = await east().api.create(url, { ...object, metadata: { ...object.metadata, name: "other" } });
      assert.equal(live[at].metadata.name, object.metadata.name);
      assert.deepEqual(essence(live[at]), essence(stored));
    }
  }

  before(async () => {
    root = await pki.root();
    remoteKubeconfig = fs.readFileSync(west().kubeconfig, "utf8");
  });

  it("come in the first update of a program that makes both meshes, and a second changes nothing", async () => {
    const args = { ...withCharts(REAL_CHARTS), trustAnchors: { authorities: { initial: pki.pems(root) } } };
    const controllers = ["west", "flat", "federated", "custom", "cli"].map((name) => ({ link: { ref: { name } } }));
    controllers.push({ link: { ref: { name: "nodes" } }, gateway: { probe: { port: 30191 } } });
    const accounts = "linkerd-service-mirror-remote-access-default,east";
    both = await mesh.programStack(
      east(),
      `function cluster(name, kubeconfig, values) {
         const provider = new k8s.Provider(name, { kubeconfig });
         const args = { ...${json(args)}, extensions: { multicluster: { values } } };
         return { provider, mesh: new linkerd.Mesh(name, args, { provider }) };
       }
       const east = cluster("east", ${json(east().kubeconfig)}, ${json({ controllers, gateway: { enabled: false } })});
       const west = cluster("west", ${json(west().kubeconfig)}, { remoteMirrorServiceAccountName: "${accounts}" });
       ${linkTo("west", {}, "{ provider: east.provider, dependsOn: [east.mesh, west.mesh] }")}`,
    );
    const status = { loadBalancer: { ingress: ADDRESSES } };
    const giveAddress = () => west().api.patch(`${GATEWAYS}/linkerd-gateway/status`, { status });
    let isOver = false;
    const balancer = eventually(() => isOver || giveAddress(), 900_000);
    const [{ output }] = await Promise.all([both.up().finally(() => (isOver = true)), balancer]);
    assert.match(output, /What the component depends on may still put this right/);
    await both.preview("--expect-no-changes");
  }).timeout(1_200_000);

  it("equal link-gen's in the mode gateway", () => assertAsLinkGen("west"));

  it("deploy in the other modes and with every option, and a second update under the packs changes nothing", async () => {
    const { metadata, spec } = await west().api.get(`${GATEWAYS}/linkerd-gateway`);
    const annotations = { ...metadata.annotations, "mirror.linkerd.io/probe-period": "3700" };
    const ports = spec.ports.map((port) => ({ ...port, nodePort: 26_000 + port.port }));
    await west().api.create("/api/v1/namespaces/default/services", {
      metadata: { name: "nodes", annotations },
      spec: { type: "NodePort", ports },
    });
    links = await mesh.programStack(east(), allCases());
    await links.up("--skip-preview");
    await links.preview("--refresh", "--expect-no-changes", ...PACKS);
  });

  for (const [name, [, flags]] of Object.entries(CASES))
    it(`equal link-gen's for "${name}"`, () => assertAsLinkGen(name, flags));

  it("hold credentials that read the remote services, and no Secrets", async () => {
    const file = path.join(east().dir, "link-kubeconfig");
    fs.writeFileSync(file, json(kubeconfigIn((await linkedObjects(east(), "west"))[0])));
    const get = (kind) => east().run("kubectl", ["--kubeconfig", file, "get", kind, "--all-namespaces"]);
    assert.match((await get("services")).output, /linkerd-gateway/);
    assert.match((await get("secrets")).output, /Forbidden/);
  });

  it("change mode, and still equal link-gen's", async () => {
    const before = await uidsOf(east(), "flat");
    const changes = { flat: { mode: "gateway" }, nodes: { mode: "federated", gateway: undefined } };
    links.write(mesh.program(allCases(changes)));
    await links.up("--skip-preview");
    await assertAsLinkGen("flat");
    await assertAsLinkGen("nodes", CASES.federated[1]);
    assert.deepEqual(await uidsOf(east(), "flat"), before);
  });

  it("take the place of the CLI's link only under adopt", async () => {
    const file = path.join(east().dir, "link.yaml");
    fs.writeFileSync(file, await linkGen("cli", ["--api-server-address=https://old.example.test"]));
    await succeed(east(), east().dir, "kubectl", "apply", "-f", file);
    const stack = await mesh.programStack(east(), linkTo("cli"));
    assert.match(await refusedLink(east(), stack, "cli"), /exists already.*Set adopt to true to take it over/);
    stack.write(mesh.program(linkTo("cli", { adopt: true })));
    await stack.up();
    await assertAsLinkGen("cli");
    await stack.preview("--expect-no-changes");
  });

  it("go into an export, if the given anchors are shared", async () => {
    const program = ({ certPem }) => `
      const provider = new k8s.Provider("files", { kubeconfig: "none" });
      const manifests = linkerd.collectObjects(provider);
      ${linkTo("git", { trustAnchorsPem: certPem }, "{ provider }")}
      exports.secrets = new linkerd.FluxExport("export", { directory: "out", manifests }).omittedSecrets;`;
    exporting = await mesh.programStack(east(), program(await pki.root()));
    assert.match(await refusedLink(east(), exporting, "git"), /do not share trust/);
    assert.ok(!fs.existsSync(path.join(exporting.dir, "out")));
    exporting.write(mesh.program(program(root)));
    await exporting.up();

    const file = path.join(exporting.dir, "out/links/link.multicluster.linkerd.io_linkerd-multicluster_git.yaml");
    const { spec } = YAML.parse(fs.readFileSync(file, "utf8"));
    assert.equal(spec.gatewayAddress, "192.0.2.7,west.example.test");
    assert.match(spec.excludedAnnotations.join(), /^linkerd.meshwright.io\/credentials-[0-9a-f]{16}$/);
    const { secrets } = await exporting.outputs({ showSecrets: true });
    const [deployed] = await linkedObjects(east(), "west");
    assert.deepEqual(
      YAML.parseAllDocuments(secrets).map((one) => [one.get("immutable"), one.toJS().data]),
      Array(2).fill([true, deployed.data]),
    );
    assert.deepEqual(
      await mesh.inPlainState(exporting, RegExp(`token: |${deployed.data.kubeconfig.slice(0, 60)}`)),
      [],
    );
    assert.deepEqual(await uidsOf(east(), "git"), [undefined, undefined, undefined]);
  });

  it("let an update through once trust is lost, since it may be the repair", async () => {
    await west().api.patch(mesh.PATHS.trustRoots, { data: { "ca-bundle.crt": (await pki.root()).certPem } });
    const { output } = await links.preview("--expect-no-changes");
    assert.match(output, /stays as it was deployed, but:\s+- remote: .*the remote cluster does not trust this one's/);
  });

  it("are updated, exported and destroyed while the remote cluster is down, but none is added", async () => {
    await west().stop();
    assert.match((await exporting.up("--skip-preview")).output, /remote: cannot be read[^]*out is up to date/);

    const before = await uidsOf(east(), "federated");
    const changes = { federated: { excludedLabels: ["cost"] }, nodes: { mode: "flat", gateway: undefined } };
    links.write(mesh.program(allCases(changes)));
    assert.match((await links.up()).output, /stays as it was deployed, but:\s+- remote: cannot be read/);
    assert.deepEqual((await linkedObjects(east(), "federated"))[2].spec.excludedLabels, ["cost"]);
    assert.deepEqual(await uidsOf(east(), "federated"), before);

    links.write(mesh.program(allCases({ ...changes, flat: { remote: { context: "linkerd-dev" } } })));
    assert.match(await refusedLink(east(), links, "flat"), /"to-flat": 1 problem\s+- remote: cannot be read/);
    links.write(mesh.program(allCases(changes)));
    await links.destroy("--skip-preview", "--run-program");
    for (const name of Object.keys(CASES)) assert.deepEqual(await uidsOf(east(), name), Array(3).fill(undefined));
  });
});
