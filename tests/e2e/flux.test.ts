import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { parse } from "yaml";
import { parseManifests } from "../../core/overlay/read-yaml";
import { snapshot } from "../support/folders";
import { configMap, deployment } from "../support/manifests";
import { PACKS, repoStack, tool, useSandbox } from "./support";
import { REAL_CHARTS, SMALL_CHARTS, withCharts } from "./support/charts";
import { EXEMPTION_LABEL, NO_CONTROL_PLANE, untilInjecting } from "./support/mesh";
import { ADDED, SIGNING } from "./support/rotation";
import { valuesOfInjector } from "./support/running";

const PODINFO = "ghcr.io/stefanprodan/podinfo";
const WORKLOAD = "workloads/deployment.apps_example_podinfo.yaml";

describe("a stack with export", () => {
  const sandbox = useSandbox();
  const overlay = { base: ["stacks/manifests/podinfo.yaml"] };
  let stack, folder, keyFile, recipient;

  async function run(command, args, options?) {
    const { code, stdout, output } = await sandbox().run(command, args, options);
    assert.equal(code, 0, output);
    return stdout;
  }
  /** With no kubeconfig, and without the age key. */
  const offline = (target, ...args) =>
    sandbox().run("pulumi", ["--non-interactive", "--color=never", ...args], {
      cwd: target.dir,
      env: { KUBECONFIG: path.join(sandbox().dir, "none") },
    });
  async function exportNow(target, ...args) {
    const { code, output } = await offline(target, "up", "--yes", "--skip-preview", ...args);
    assert.equal(code, 0, output);
    return output;
  }

  const stagesIn = (root) =>
    parse(snapshot(root)["flux/kustomization.yaml"]).resources.map((file) => path.parse(file).name);
  const buildAll = async () =>
    (await Promise.all(stagesIn(folder).map((stage) => run("kustomize", ["build", path.join(folder, stage)])))).join(
      "---\n",
    );

  before(async () => {
    for (const name of ["kustomize", "sops", "age-keygen", "helm"]) await tool(name);
    keyFile = path.join(sandbox().dir, "age.key");
    await run("age-keygen", ["-o", keyFile]);
    recipient = (await run("age-keygen", ["-y", keyFile])).trim();
    stack = await repoStack(sandbox(), "prod", {
      ...withCharts(SMALL_CHARTS),
      kubeContext: undefined,
      overlay: { ...overlay, resources: [configMap("example/temporary")] },
      images: {
        [PODINFO]: { newTag: "6.7.1", policy: "flux-system:podinfo" },
        "cr.l5d.io/linkerd/controller": { newName: "mirror.test/controller", newTag: "1.10" },
      },
      export: { directory: "flux", ageRecipients: [recipient] },
    });
    folder = path.join(stack.dir, "flux");
  });

  it("is blocked by a pack that objects to an exported object, in a first preview and without one", async () => {
    const settings = fs.readFileSync(stack.file);
    const single = deployment("linkerd/linkerd-identity");
    single.spec.replicas = 1;
    stack.configure({ ...NO_CONTROL_PLANE, overlay: { resources: [single] } });
    const results = [
      await offline(stack, "preview", ...PACKS),
      await offline(stack, "up", "--yes", "--skip-preview", ...PACKS),
    ];
    fs.writeFileSync(stack.file, settings);
    for (const { code, output } of results) {
      assert.notEqual(code, 0, output);
      assert.match(output, /\[mandatory\] +control-plane-replicas +\(linkerd:index:FluxExport/);
    }
    assert.equal(fs.existsSync(folder), false);
  });

  it("passes both packs, and gives a folder that kustomize builds and that holds no key in clear", async () => {
    await exportNow(stack, ...PACKS);
    const built = await buildAll();
    assert.match(built, /image: mirror.test\/controller:1.10\n/);
    const injector = parse(snapshot(folder)["mesh/deployment.apps_linkerd_linkerd-proxy-injector.yaml"]);
    assert.equal(valuesOfInjector(injector).controllerImageVersion, "1.10");
    assert.equal(built.match(/^ {2}tls.key: ENC\[/gm).length, 4);
    const pemInBase64 = /PRIVATE KEY|LS0tLS1CRUdJTiBFQy|LS0tLS1CRUdJTiBQUk|LS0tLS1CRUdJTiBSU0/;
    assert.doesNotMatch(Object.values(snapshot(folder)).join(), pemInBase64);
    assert.doesNotMatch(JSON.stringify(await stack.exportState()), pemInBase64);

    const { metadata } = parse(snapshot(folder)["mesh/namespace_kube-system.yaml"]);
    assert.deepEqual(metadata, {
      name: "kube-system",
      labels: { [EXEMPTION_LABEL]: "disabled" },
      annotations: { "kustomize.toolkit.fluxcd.io/prune": "disabled", "kustomize.toolkit.fluxcd.io/ssa": "merge" },
    });
  });

  it("gives the same bytes a second time", async () => {
    const first = snapshot(folder);
    assert.match(await exportNow(stack, "--expect-no-changes"), /flux is up to date/);
    assert.deepEqual(snapshot(folder), first);
  });

  it("admits a pod once it is decrypted and applied, folder by folder", async () => {
    const clear = path.join(sandbox().dir, "decrypted");
    fs.cpSync(folder, clear, { recursive: true });
    for (const file of Object.keys(snapshot(clear)).filter((file) => file.includes("/secret_"))) {
      await run("sops", ["decrypt", "--in-place", path.join(clear, file)], { env: { SOPS_AGE_KEY_FILE: keyFile } });
    }
    const stages = stagesIn(clear);
    assert.deepEqual(stages, ["mesh", "mesh-webhooks", "workloads"]);
    for (const stage of stages) {
      const input = await run("kustomize", ["build", path.join(clear, stage)]);
      await run("kubectl", ["apply", "--server-side", "--force-conflicts", "-f", "-"], { input });
      if (stage === "mesh")
        await run("kubectl", ["wait", "-n", "linkerd", "deploy", "--all", "--for=condition=Available"]);
    }
    await sandbox().createNamespace("apps");
    await untilInjecting(sandbox());
  });

  it("keeps Flux's tag and other people's files, and removes its own stale file, but not in a preview", async () => {
    const marked = (tag) => `image: ${PODINFO}:${tag} # {"$imagepolicy": "flux-system:podinfo"}\n`;
    const before = snapshot(folder);
    assert.ok(before[WORKLOAD].includes(marked("6.7.1")));
    const raised = before[WORKLOAD].replace("podinfo:6.7.1", "podinfo:6.9.0");
    fs.writeFileSync(path.join(folder, WORKLOAD), raised);
    fs.writeFileSync(path.join(folder, "workloads/mine.yaml"), "mine");
    stack.configure({ overlay });

    const edited = snapshot(folder);
    assert.match((await offline(stack, "preview")).output, /would remove workloads\/configmap_example_temporary.yaml/);
    assert.deepEqual(snapshot(folder), edited);

    assert.match(await exportNow(stack), /Keeping .*podinfo:6.9.0, which Flux set/);
    const after = snapshot(folder);
    assert.deepEqual([after[WORKLOAD], after["workloads/mine.yaml"]], [raised, "mine"]);
    assert.deepEqual(
      Object.keys(before).filter((file) => !(file in after)),
      ["workloads/configmap_example_temporary.yaml"],
    );
  });

  it("takes a step of a rotation only if it is confirmed, or the observed cluster is ready for it", async () => {
    const settings = fs.readFileSync(stack.file);
    stack.configure({ trustAnchors: ADDED });
    await exportNow(stack);
    stack.configure({ trustAnchors: SIGNING });
    const refusal = async () => (await offline(stack, "preview")).output;
    const [, step] = /"next" may sign only once Flux has applied.*add "(sign-\S+)" to rotation.confirm/.exec(
      await refusal(),
    );
    stack.configure({ rotation: { observe: { kubeconfig: sandbox().kubeconfig } } });
    assert.match(await refusal(), /would add "next" and make "next" the signer at once/);
    stack.configure({ rotation: { confirm: [step] } });
    assert.equal((await offline(stack, "preview")).code, 0);

    // The root that was added has never signed, but only a cluster could show that.
    fs.writeFileSync(stack.file, settings);
    assert.match(await refusal(), /add "remove-\S+" to rotation.confirm/);
    stack.configure({ rotation: { observe: { kubeconfig: sandbox().kubeconfig } } });
    await exportNow(stack);
    fs.writeFileSync(stack.file, settings);
  });

  it("refuses to drop the control plane, which Flux would prune, until it has been exported as retained", async () => {
    const settings = fs.readFileSync(stack.file);
    stack.configure(NO_CONTROL_PLANE);
    assert.match(
      (await offline(stack, "preview")).output,
      /linkerd-proxy-injector.yaml: would be removed.*retainOnDelete/,
    );
    stack.configure({ ...withCharts(SMALL_CHARTS), retainOnDelete: true });
    await exportNow(stack);
    assert.match(snapshot(folder)["mesh/deployment.apps_linkerd_linkerd-identity.yaml"], /prune: disabled/);
    stack.configure(NO_CONTROL_PLANE);
    assert.match((await offline(stack, "preview")).output, /would remove mesh\/deployment/);
    fs.writeFileSync(stack.file, settings);
  });

  it("leaves the old export whole when sops fails", async () => {
    const before = snapshot(folder);
    const mistyped = recipient.slice(0, -1) + (recipient.endsWith("q") ? "p" : "q");
    stack.configure({ overlay: undefined, export: { directory: "flux", ageRecipients: [mistyped] } });
    const { code, output } = await offline(stack, "up", "--yes", "--skip-preview");
    assert.notEqual(code, 0);
    assert.match(output, /ageRecipients: sops .* could not encrypt/);
    assert.deepEqual(snapshot(folder), before);
  });

  it("renders charts from a repository, and says that it left the Secrets out for want of recipients", async () => {
    const repository = fs.mkdtempSync(path.join(sandbox().dir, "charts-"));
    const charts = fs.readdirSync(SMALL_CHARTS.charts).map((name) => path.join(SMALL_CHARTS.charts, name));
    await run("helm", ["package", "--version", "1.2.3", "--destination", repository, ...charts]);
    await run("helm", ["repo", "index", repository]);
    const server = http.createServer(({ url }, response) => response.end(fs.readFileSync(path.join(repository, url))));
    await once(server.listen(0, "127.0.0.1"), "listening");

    const controlPlane = { charts: `http://127.0.0.1:${server.address().port}`, chartVersion: "1.2.3" };
    stack.configure({ controlPlane, export: { directory: "no-secrets" } });
    folder = path.join(stack.dir, "no-secrets");
    const output = await exportNow(stack).finally(() => server.close());

    assert.match(output, /Left out of the export.*Secret linkerd\/linkerd-identity-issuer/);
    assert.ok("mesh/deployment.apps_linkerd_linkerd-identity.yaml" in snapshot(folder));
    assert.doesNotMatch(await buildAll(), /^kind: Secret$/m);
    assert.equal(parseManifests((await stack.outputs({ showSecrets: true })).omittedSecrets).length, 4);
  });

  it("gives Linkerd's own charts its images, the injected proxy included (needs LINKERD_CHARTS)", async function () {
    if (!REAL_CHARTS) this.skip();
    const digest = `sha256:${"a".repeat(64)}`;
    const images = {
      "cr.l5d.io/linkerd/proxy": { newName: "mirror.test/proxy", newTag: "1.10" },
      "cr.l5d.io/linkerd/controller": { digest },
    };
    stack.configure({ ...withCharts(REAL_CHARTS), images, export: { directory: "real-charts" } });
    folder = path.join(stack.dir, "real-charts");
    await exportNow(stack, ...PACKS);

    const objects = parseManifests(await buildAll());
    const named = (kind, name) => objects.find((object) => object.kind === kind && object.metadata.name === name);
    const { containers, initContainers = [] } = named("Deployment", "linkerd-identity").spec.template.spec;
    const imageOf = (name) => [...containers, ...initContainers].find((container) => container.name === name).image;
    assert.equal(imageOf("identity"), `cr.l5d.io/linkerd/controller@${digest}`);
    assert.equal(imageOf("linkerd-proxy"), "mirror.test/proxy:1.10");
    const { proxy, identityTrustAnchorsPEM } = parse(named("ConfigMap", "linkerd-config").data.values);
    assert.deepEqual([proxy.image.name, proxy.image.version], ["mirror.test/proxy", "1.10"]);
    assert.equal(identityTrustAnchorsPEM, (await stack.outputs()).trustAnchorsPem);
  });
});
