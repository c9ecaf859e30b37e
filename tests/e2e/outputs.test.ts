import assert from "node:assert/strict";
import * as YAML from "yaml";
import { repoStack, useSandbox } from "./support";
import { SMALL_CHARTS } from "./support/charts";
import * as mesh from "./support/mesh";
import { assertPasses, judged, packArgs } from "./support/policies";
import { CONFIG, UP } from "./support/running";

const IDENTITY = "/apis/apps/v1/namespaces/linkerd/deployments/linkerd-identity";
const KUBERNETES_OBJECT = /^kubernetes:(?!helm)/;

describe("a program whose cluster, network and trust domain come from other resources", () => {
  const sandbox = useSandbox({ realInjector: false });
  let stack;
  /** Another `network` replaces that resource, which makes all that comes from it unknown. */
  const write = ({ network = "10.1.0.0/16", domain = "example.test", replicas = 3 } = {}) =>
    stack.write(
      mesh.program(`
        const random = require("@pulumi/random"), tls = require("@pulumi/tls");
        const cloud = (name, value) => new random.RandomId(name, { byteLength: 1, keepers: { value } }).hex.apply(() => value);
        const kubeconfig = require("yaml").parse(require("fs").readFileSync(process.env.KUBECONFIG, "utf8"));
        const cluster = new k8s.Provider("eks", { kubeconfig: cloud("cluster", "eks").apply(() => pulumi.secret(kubeconfig)) });
        const cidr = cloud("vpc", "${network}");
        const values = {
          clusterNetworks: cidr,
          enablePodDisruptionBudget: cidr.apply(() => true),
          controllerReplicas: cidr.apply(() => ${replicas}),
          priorityClassName: pulumi.secret("hunter2"),
          commonLabels: { cost: pulumi.secret("hunter2-centre") },
        };
        const label = ({ props, opts }) =>
          props.metadata && { props: { ...props, metadata: { ...props.metadata, labels: { ...props.metadata.labels, team: "mesh" } } }, opts };
        new linkerd.Mesh(
          "mesh",
          {
            namespace: cidr.apply(() => "linkerd"),
            highAvailability: cidr.apply(() => true),
            trustDomain: cloud("zone", "${domain}"),
            controlPlane: { charts: cidr.apply(() => ${JSON.stringify(SMALL_CHARTS.charts)}), values },
          },
          { providers: [cluster, new tls.Provider("own-tls"), new random.Provider("own-random")], transforms: [label], protect: true },
        );`),
    );
  const children = async () =>
    (await stack.exportState()).deployment.resources.filter(({ urn }) => urn.includes("linkerd:index:Mesh$"));
  before(async () => {
    stack = await mesh.programStack(sandbox(), "");
    await sandbox().createNamespace("apps");
    await sandbox().api.create("/apis/scheduling.k8s.io/v1/priorityclasses", {
      metadata: { name: "hunter2" },
      value: 1,
    });
    write();
  });

  it("has a first preview that says once what it could not check", async () => {
    const { code, output, violations } = await judged(stack, "preview", ...packArgs());
    assert.equal(code, 0, output);
    assert.deepEqual(
      violations.map(({ policy }) => policy),
      ["unchecked"],
      output,
    );
    assert.equal(output.match(/^ +warning: (?!using pulumi-language)/gm).length, 1, output);
    assert.match(
      output,
      /Not known yet: .*trustDomain[^]*provider: leads to a cluster that is not known yet.*existing-object/,
    );
  });

  it("deploys under the packs, and has no second diff", async () => {
    await assertPasses(stack, ...UP, ...packArgs());
    const values = YAML.parse((await sandbox().api.get(CONFIG)).data.values);
    assert.deepEqual([values.clusterNetworks, values.identityTrustDomain], ["10.1.0.0/16", "example.test"]);
    await mesh.untilInjecting(sandbox());
    assert.deepEqual(await mesh.plannedChanges(stack), []);
  });

  it("keeps its secret values out of the plain state, though they reach the cluster", async () => {
    assert.equal((await sandbox().api.get(IDENTITY)).spec.template.spec.priorityClassName, "hunter2");
    assert.equal((await sandbox().api.get(mesh.PATHS.injector)).metadata.labels.cost, "hunter2-centre");
    const leaks = await mesh.inPlainState(stack, /hunter2/);
    // The provider unmarks everything in a Secret but its data.
    assert.deepEqual(
      leaks.filter((leak) => !/:Secret::.*,labels,cost$/.test(leak)),
      [],
    );
  });

  it("gives every child its options, but for the certificates, which renew under protect", async () => {
    const all = await children();
    const urns = (test) => all.filter(test).map(({ urn }) => urn);
    assert.deepEqual(
      urns(
        ({ protect, urn }) =>
          !protect && !/\$tls:[^$]*::mesh-(identity-issuer|serving-(?!authorities))|-crds-applied$/.test(urn),
      ),
      [],
    );
    assert.deepEqual(
      urns(({ custom, provider }) => custom && !/::(eks|own-\w+)::/.test(provider)),
      [],
    );
    assert.deepEqual(
      urns(({ type, inputs }) => KUBERNETES_OBJECT.test(type) && inputs.metadata.labels?.team !== "mesh"),
      [],
    );
    assert.deepEqual(
      urns(({ type, dependencies = [] }) => type.endsWith(":Namespace") && !/::vpc\b/.test(dependencies)),
      [],
    );

    const before = await mesh.secretData(sandbox(), mesh.PATHS.issuer);
    await mesh.moveEnd(stack, "LocallySignedCert", 10);
    await stack.succeed(...UP);
    assert.notEqual((await mesh.secretData(sandbox(), mesh.PATHS.issuer))["tls.crt"], before["tls.crt"]);
  });

  it("previews a new network as updates alone, and judges it before anything changes", async () => {
    write({ network: "10.2.0.0/16", replicas: 0 });
    const changes = (await mesh.plannedChanges(stack, ...packArgs())).filter((change) => !change.endsWith(" vpc"));
    assert.deepEqual(
      changes.filter((change) => !change.startsWith("update")),
      [],
    );
    assert.ok(
      changes.some((change) => /Deployment .*linkerd-identity/.test(change)),
      changes.join("\n"),
    );
    assert.match(await mesh.refused(sandbox(), stack, ...UP), /controllerReplicas: 0 would leave/);
    assert.equal((await sandbox().api.get(IDENTITY)).spec.replicas, 3);
  });
});

describe("other programs with Outputs", () => {
  const sandbox = useSandbox({ realInjector: false });

  it("can exempt a namespace that they create, by its name alone", async () => {
    const stack = await mesh.programStack(
      sandbox(),
      `
      const { metadata } = new k8s.core.v1.Namespace("flux", { metadata: { name: "flux" } });
      new linkerd.NamespaceExemption("flux", { namespace: metadata.name });`,
    );
    await stack.up();
    assert.equal(
      (await sandbox().api.get("/api/v1/namespaces/flux")).metadata.labels[mesh.EXEMPTION_LABEL],
      "disabled",
    );
  });

  it("have a secret that is added to their config neither in their outputs nor in their plain state, after a refresh too", async () => {
    const resources = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "app" }, data: {} }];
    const controlPlane = { charts: SMALL_CHARTS.charts };
    const stack = await repoStack(sandbox(), "dev", { controlPlane, overlay: { resources }, images: undefined });
    await stack.succeed(...UP);
    for (const key of ["controlPlane.values.podAnnotations.token", "overlay.resources[0].data.token"])
      await stack.succeed("config", "set", "--path", "--secret", key, "hunter2hunter2");
    await stack.succeed(...UP);
    await stack.succeed("refresh", "--yes", "--skip-preview");
    assert.doesNotMatch(JSON.stringify([await stack.outputs(), await stack.exportState()]), /hunter2/);
    assert.equal((await stack.outputs({ showSecrets: true })).helmValues.podAnnotations.token, "hunter2hunter2");
    assert.equal((await sandbox().api.get("/api/v1/namespaces/default/configmaps/app")).data.token, "hunter2hunter2");
  });
});
