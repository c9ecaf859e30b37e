import assert from "node:assert/strict";
import { once } from "node:events";
import * as https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { LiveCluster } from "../../cluster/live";
import { coreRef, toBase64 } from "../../core/kubernetes/manifest";
import * as pki from "../support/pki";

describe("reading a cluster", () => {
  const resources = [
    { name: "namespaces", kind: "Namespace", namespaced: false },
    { name: "secrets", kind: "Secret", namespaced: true },
  ];
  const REFUSALS = { status: { kind: "Status", message: "ask\nan admin" }, gateway: { message: "Bearer test" } };
  let server, authority, handshakes;

  beforeEach(async () => {
    authority = await pki.root();
    const { certPem: cert, privateKeyPem: key } = await pki.serving(authority, "api.test");
    server = https.createServer({ cert, key }, async ({ url }, response) => {
      const name = url.split("/").at(-1);
      if (name === "slow") await sleep(2500);
      if (name in REFUSALS) return response.writeHead(403).end(JSON.stringify(REFUSALS[name]));
      response.statusCode = name.startsWith("absent") ? 404 : 200;
      response.end(JSON.stringify(url === "/api/v1" ? { resources } : { metadata: { name } }));
    });
    handshakes = 0;
    server.on("secureConnection", () => handshakes++);
    await once(server.listen(0, "127.0.0.1"), "listening");
  });
  afterEach(() => server.close().closeAllConnections());

  function connect({ certPem }) {
    const cluster = {
      server: `https://127.0.0.1:${server.address().port}`,
      "tls-server-name": "api.test",
      "certificate-authority-data": toBase64(certPem),
    };
    const kubeconfig = JSON.stringify({
      clusters: [{ name: "test", cluster }],
      users: [{ name: "test", user: { token: "test" } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    });
    return LiveCluster.connect({ kubeconfig, context: "test" });
  }
  const nameOf = async (cluster, name) => (await cluster.get(coreRef("Secret", name, "linkerd")))?.metadata.name;

  it("shares a few connections between many requests, found or not", async () => {
    const cluster = await connect(authority);
    const names = Array.from({ length: 40 }, (_, index) => `${index % 2 ? "absent" : "present"}-${index}`);
    assert.deepEqual(
      await Promise.all(names.map((name) => nameOf(cluster, name))),
      names.map((name) => (name.startsWith("absent") ? undefined : name)),
    );
    assert.ok(handshakes <= 4, `${handshakes} handshakes`);
  });

  it("waits for an answer for longer than it keeps an idle connection", async () => {
    assert.equal(await nameOf(await connect(authority), "slow"), "slow");
  });

  it("shows the API server's reason for a refusal, and no other page's text", async () => {
    const cluster = await connect(authority);
    await assert.rejects(nameOf(cluster, "status"), /403 Forbidden: ask an admin$/);
    await assert.rejects(nameOf(cluster, "gateway"), /403 Forbidden$/);
  });

  it("refuses a server that the kubeconfig's CA did not sign", async () => {
    await connect(authority);
    await assert.rejects(connect(await pki.root({ name: "other" })), /unable to get local issuer certificate/);
  });
});
