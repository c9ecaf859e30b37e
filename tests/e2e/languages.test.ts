import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as path from "node:path";
import * as YAML from "yaml";
import * as pki from "../support/pki";
import { createStack, ROOT, tool, useSandbox } from "./support";
import { SMALL_CHARTS, withCharts } from "./support/charts";
import { certificatesOf, inPlainState, PATHS, refused, secretData } from "./support/mesh";
import { CONFIG } from "./support/running";

describe("a YAML program", () => {
  const sandbox = useSandbox();
  let stack, root;

  /** Changes the program, and keeps what `pulumi package add` wrote beside it. */
  function write(properties, options = undefined, others = {}) {
    const file = path.join(stack.dir, "Pulumi.yaml");
    const resources = { ...others, mesh: { type: "linkerd:Mesh", properties, options } };
    const outputs = { anchors: "${mesh.trustAnchorsPem}" };
    fs.writeFileSync(file, YAML.stringify({ ...YAML.parse(fs.readFileSync(file, "utf8")), resources, outputs }));
  }

  before("pulumi package add", async () => {
    await tool("pulumi-language-yaml");
    root = await pki.root();
    stack = await createStack(sandbox(), { files: { "Pulumi.yaml": "name: test\nruntime: yaml\n" } });
    await stack.succeed("package", "add", ROOT);
  });

  it("is checked against our types", async () => {
    write({ highAvailabilty: true });
    assert.match(await refused(sandbox(), stack, "preview"), /highAvailabilty does not exist[^]*highAvailability/);
  });

  describe("with an explicit provider, while the current context is another cluster's", () => {
    let others, original, decoy;
    const strays = [];
    const options = { providers: ["${cluster}"] };
    const supplied = () => ({ certPem: root.certPem, privateKeyPem: { "fn::secret": root.privateKeyPem } });

    before(async () => {
      decoy = http.createServer((request, response) => response.writeHead(500).end(void strays.push(request.url)));
      await once(decoy.listen(0, "127.0.0.1"), "listening");
      const elsewhere = {
        clusters: [{ name: "other", cluster: { server: `http://127.0.0.1:${decoy.address().port}` } }],
        contexts: [{ name: "other", context: { cluster: "other" } }],
        "current-context": "other",
      };
      original = fs.readFileSync(sandbox().kubeconfig, "utf8");
      fs.writeFileSync(sandbox().kubeconfig, YAML.stringify({ apiVersion: "v1", kind: "Config", ...elsewhere }));

      // Ignoring either the provider's kubeconfig or its context leads to the decoy.
      const both = { ...YAML.parse(original), "current-context": "other" };
      for (const list of ["clusters", "contexts"]) both[list].push(...elsewhere[list]);
      const properties = { kubeconfig: { "fn::secret": YAML.stringify(both) }, context: sandbox().context };
      others = { cluster: { type: "pulumi:providers:kubernetes", properties } };
    });
    afterEach(() => assert.deepEqual(strays, []));
    after(() => {
      decoy.close();
      fs.writeFileSync(sandbox().kubeconfig, original);
    });

    it("is refused, readably, for what is in that provider's cluster", async () => {
      await sandbox().createNamespace("taken");
      write({ namespace: "taken", exemptNamespaces: ["absent"], controlPlane: { enabled: false } }, options, others);
      const output = await refused(sandbox(), stack, "preview");
      assert.match(output, /Mesh "mesh": 2 problems/);
      assert.match(output, /- Namespace taken: exists already/);
      assert.match(output, /- Namespace absent: does not exist/);
      assert.doesNotMatch(output, /^\s+at |error serializing/m);
    });

    it("deploys a whole Mesh, with secrets and an unknown value nested in its args", async () => {
      const trustAnchors = { authorities: { corporate: supplied() } };
      const values = { license: { "fn::secret": "hunter2" }, peer: "${peer.bundlePem}" };
      const properties = {
        ...withCharts(SMALL_CHARTS, values),
        highAvailability: { "fn::secret": true },
        trustAnchors,
      };
      write(properties, options, { ...others, peer: { type: "linkerd:CertificateAuthorities" } });
      assert.match((await stack.up()).output, /Not known yet: controlPlane.values.peer/);

      const published = YAML.parse((await sandbox().api.get(CONFIG)).data.values);
      assert.deepEqual(
        [published.license, published.highAvailability, certificatesOf(published.peer).length],
        ["hunter2", true, 1],
      );
      assert.equal((await stack.outputs()).anchors, root.certPem.trim());
      const [issuer] = certificatesOf((await secretData(sandbox(), PATHS.issuer))["tls.crt"]);
      assert.ok(issuer.verify(certificatesOf(root.certPem)[0].publicKey));
      assert.ok((await sandbox().admit("default")).injected);
      assert.deepEqual(await inPlainState(stack, /hunter2/), []);
      const state = JSON.stringify(await stack.exportState());
      assert.ok(!state.includes("PRIVATE KEY") && !state.includes(root.privateKeyPem.split("\n")[2]));
    });
  });
});
