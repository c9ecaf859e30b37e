/** The material that each form of connection is made from. */
import * as fs from "node:fs";
import * as https from "node:https";
import * as path from "node:path";
import * as YAML from "yaml";
import * as pki from "../pki";
import { Servers } from "./servers";

export const tlsOf = ({ certPem, privateKeyPem }) => ({ cert: certPem, key: privateKeyPem });

export async function benchFor(sandbox) {
  const { clusters, users } = YAML.parse(fs.readFileSync(sandbox.kubeconfig, "utf8"));
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const dir = fs.mkdtempSync(path.join(sandbox.dir, "connection-"));
  const servers = new Servers(cluster, user.token);
  const root = await pki.root();

  function write(name, content) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    fs.writeFileSync(path.join(dir, name), isText ? content : YAML.stringify(content), { mode: 0o700 });
    return path.join(dir, name);
  }
  const config = (clusterEntry = cluster, userEntry = user) => ({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "c", cluster: clusterEntry }],
    users: [{ name: "u", user: userEntry }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  });

  return {
    dir,
    cluster,
    token: user.token,
    root,
    servers,
    write,
    config,
    /** Provider settings that name a file. */
    file: (clusterEntry?, userEntry?) => ({
      settings: { kubeconfig: write("config", config(clusterEntry, userEntry)) },
    }),
    /** The cluster entry of a gateway whose certificate `issuer` signed. */
    async gateway({ admits, issuer = root, trusted = issuer, ...tls } = {}) {
      const port = await servers.gateway({ ...tlsOf(await pki.serving(issuer, "api.test")), ...tls }, admits);
      const address = { server: `https://127.0.0.1:${port}`, "tls-server-name": "api.test" };
      return { ...address, "certificate-authority-data": btoa(trusted.certPem) };
    },
    /** The cluster at an address that only a proxy can reach. Go proxies no loopback name but one in capitals. */
    hidden: async () => ({
      ...cluster,
      server: `https://LOCALHOST:${await servers.deadEnd()}`,
      "tls-server-name": "kubernetes",
    }),
    /** A credential plugin. `status` is JavaScript, which can use `info` and `process`. */
    plugin(status, settings = {}) {
      const script = `#!${process.execPath}
        const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
        console.log(JSON.stringify({ apiVersion: info.apiVersion, kind: "ExecCredential", status: ${status} }));`;
      const command = write("bin/plugin", script);
      return {
        exec: { apiVersion: "client.authentication.k8s.io/v1", interactiveMode: "Never", command, ...settings },
      };
    },
    /** An OpenID provider that gives this token for any refresh token. */
    async openId(idToken) {
      const server = https.createServer(tlsOf(await pki.serving(root, "localhost")), ({ headers }, response) => {
        const answer = { token_endpoint: `https://${headers.host}/token`, access_token: "-", id_token: idToken };
        response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
      });
      const issuer = `https://localhost:${await servers.listen(server)}`;
      return { "idp-issuer-url": issuer, "idp-certificate-authority-data": btoa(root.certPem), "client-id": "test" };
    },
    /** A PATH on which kubectl seems to be missing. */
    withoutKubectl: () => [path.dirname(write("hiding/kubectl", "#!/bin/sh\nexit 127")), sandbox.env.PATH].join(":"),
  };
}
