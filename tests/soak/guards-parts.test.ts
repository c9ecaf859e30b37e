import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as pki from "../support/pki";
import { useSandbox } from "../e2e/support";
import { startCertManager } from "../e2e/support/issuers";
import * as mesh from "../e2e/support/mesh";
import { ADDED, FINISHED, SIGNING } from "../e2e/support/rotation";
import { followCommands, UP } from "../e2e/support/running";

describe("a hurried edit of a part", () => {
  const sandbox = useSandbox({ realInjector: false });
  let stack;
  beforeEach(async () => (stack = await mesh.programStack(sandbox(), "")));
  const declare = (kind, name, args, options = {}) =>
    `new linkerd.${kind}(${[name, args, options].map((one) => JSON.stringify(one))});`;
  const apply = (...parts) => (stack.write(mesh.program(parts.join("\n"))), stack.succeed(...UP));
  const refused = (body, ...command) => (
    stack.write(mesh.program(body)),
    mesh.refused(sandbox(), stack, ...(command.length ? command : UP))
  );

  it("cannot make a stack of shared roots drop its signer at once, or lose its roots to a rename", async () => {
    const roots = (args, name = "anchors", options = {}) =>
      `exports.held = ${declare("CertificateAuthorities", name, args, options).slice(0, -1)}.fingerprints;`;
    await apply(roots(ADDED));
    const { held } = await stack.outputs();
    assert.match(
      await refused(roots(FINISHED)),
      /signs until this update, and would go with its key. Keep it for one more update/,
    );
    assert.match(
      await refused(roots(ADDED, "trust")),
      /trust: would get new roots in the update that deletes those of "anchors"/,
    );

    await apply(roots(SIGNING));
    await apply(roots(FINISHED, "trust", { aliases: [{ name: "anchors" }] }));
    assert.deepEqual((await stack.outputs()).held, { next: held.next });
  });

  it("is told to use a new name for the successor of an expired root", async () => {
    const seconds = 12;
    const ending = sleep(seconds * 1000);
    const old = await pki.root({ days: seconds / 86_400 });
    const roots = (authorities) => declare("CertificateAuthorities", "anchors", { authorities });
    await apply(roots({ corporate: pki.pems(old) }));
    await ending;
    const successor = pki.pems(await pki.root());
    const output = await refused(roots({ corporate: successor }));
    assert.match(output, /The old one has expired. In one update, remove this name and give the new root another/);
    assert.doesNotMatch(output, /Put it back|\n +at /);
    await apply(roots({ successor }));
  });

  it("cannot rename the webhook configurations away, or make them fail closed with nothing behind them", async () => {
    const caBundlePem = (await pki.root()).certPem;
    const webhooks = (name, args = {}, options = {}) =>
      declare("AdmissionWebhooks", name, { caBundlePem, ...args }, options);
    await apply(webhooks("old"));
    const uids = await mesh.metadataOf(sandbox(), "uid");
    assert.match(
      await refused(webhooks("new", { adopt: true })),
      /belongs to this stack already.*its AdmissionWebhooks.*aliases/,
    );
    const renamed = (args) => webhooks("new", args, { aliases: [{ name: "old" }] });
    assert.match(await refused(renamed({})), /has failed already, run one under the old name first/);
    await apply(webhooks("old"));
    await apply(renamed({}));

    const closed = (failurePolicy) => renamed({ proxyInjector: { failurePolicy } });
    assert.match(await refused(closed("Fail")), /would refuse every request.*set its failurePolicy to Ignore/);
    await apply(closed("Ignore"));
    assert.deepEqual(await mesh.metadataOf(sandbox(), "uid"), uids);
    assert.ok((await sandbox().admit("default")).allowed);
  });

  it("cannot take a Secret that cert-manager still renews, or lose one with its own Certificate", async () => {
    const { api } = sandbox();
    const certificates = "/apis/cert-manager.io/v1/namespaces/renewed/certificates";
    const [name, secret] = ["linkerd-identity-issuer", "/api/v1/namespaces/renewed/secrets/linkerd-identity-issuer"];
    const anchor = await pki.root();
    const { certPem, privateKeyPem } = await pki.issuer(anchor);
    const [{ controller }] = await Promise.all([startCertManager(sandbox()), sandbox().createNamespace("renewed")]);
    controller.kill("SIGSTOP");
    await api.create("/api/v1/namespaces/renewed/secrets", {
      metadata: { name, annotations: { "cert-manager.io/certificate-name": "theirs" } },
      stringData: { "tls.crt": certPem, "tls.key": privateKeyPem },
    });
    const type = { apiVersion: "cert-manager.io/v1", kind: "Certificate" };
    const spec = { secretName: name, commonName: name, issuerRef: { name: "vault" } };
    await api.create(certificates, { ...type, metadata: { name: "theirs" }, spec });
    const trustAnchors = { authorities: { existing: pki.pems(anchor) } };
    const issuer = (enabled) =>
      declare("IdentityIssuer", "identity", {
        namespace: "renewed",
        adopt: true,
        trustAnchors,
        certManager: { enabled },
      });

    const output = await refused(issuer(false));
    assert.match(output, /is still written by Certificate renewed\/theirs \(cert-manager.io\)/);
    assert.equal((await mesh.secretData(sandbox(), secret))["tls.crt"], certPem);
    await followCommands(sandbox(), output);
    controller.kill("SIGCONT");
    await apply(issuer(true));

    // As cert-manager does under --enable-certificate-owner-ref.
    const { uid } = (await api.get(`${certificates}/${name}`)).metadata;
    const owned = await api.patch(secret, { metadata: { ownerReferences: [{ ...type, name, uid }] } });
    const second = await refused(issuer(false));
    assert.match(second, /would be deleted along with Certificate/);
    await followCommands(sandbox(), second);
    await apply(issuer(false));
    assert.equal((await api.get(secret)).metadata.uid, owned.metadata.uid);
  });

  it("leaves the namespace that an overlay made for a mesh, and shows no key of a Secret that kubectl saved", async () => {
    const { privateKeyPem } = await pki.root();
    const secret = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "saved", namespace: "default" },
      stringData: { key: privateKeyPem },
    };
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(secret) };
    const manifests = [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "lent" } },
      { ...secret, metadata: { ...secret.metadata, annotations, resourceVersion: "7" } },
    ];
    const identity = (options) => `new linkerd.IdentityIssuer("identity", { namespace: "lent" }, ${options});`;
    stack.write(
      mesh.program(`const apps = ${declare("Overlay", "apps", { manifests })} ${identity("{ dependsOn: apps }")}`),
    );
    const { output } = await stack.succeed(...UP, "--diff");
    assert.ok(!(output + JSON.stringify(await stack.exportState())).includes(privateKeyPem.split("\n")[1]));

    await apply(identity("{}"));
    assert.equal((await sandbox().api.get("/api/v1/namespaces/lent")).status.phase, "Active");
  });
});
