/**
 * Ways to reach a cluster. Each gives the provider's `settings` and the `env` to add. Those marked `throughKubectl`
 * need it, and those marked `refused` must fail for everyone.
 */
import * as YAML from "yaml";
import * as pki from "../pki";
import { tlsOf } from "./bench";

const json = JSON.stringify;
const ambient = (KUBECONFIG, env = {}) => ({ settings: { kubeconfig: "" }, env: { KUBECONFIG, ...env } });
const needing = (header, value) => (request) => request.headers[header] === value;
const jwt = (exp) => ["{}", json({ exp }), "-"].map((part) => Buffer.from(part).toString("base64url")).join(".");

/** Fails each path's first request in this way. */
function failingOnce(fail) {
  const seen = new Set();
  return ({ url, method }, response) => method !== "GET" || seen.has(url) || void (seen.add(url), fail(response));
}

async function demandingCertificate(b) {
  const client = await pki.issue({ name: "client", parent: b.root, usages: ["clientAuth"] });
  return { client, cluster: await b.gateway({ requestCert: true, rejectUnauthorized: true, ca: b.root.certPem }) };
}

export const FORMS = {
  "an object": (b) => ({ settings: { kubeconfig: b.config() } }),
  "YAML text": (b) => ({ settings: { kubeconfig: YAML.stringify(b.config()) } }),
  "a UTF-16 file with CRLF, as PowerShell writes": (b) => {
    const text = `\uFEFF${YAML.stringify(b.config()).replaceAll("\n", "\r\n")}`;
    return { settings: { kubeconfig: b.write("config", Buffer.from(text, "utf16le")) } };
  },
  "a file with nulls, a merge key and a second document": (b) => {
    const text = `x: &base ${json(b.cluster)}\npreferences: null\ncurrent-context: x
clusters: [{ name: c, cluster: { <<: *base, extensions: null } }]
users: [{ name: u, user: { token: "${b.token}", exec: null } }, { name: empty, user: null }]
contexts: [{ name: x, context: { cluster: c, user: u } }]\n---\nclusters: []\n`;
    return { settings: { kubeconfig: b.write("config", text) } };
  },
  "a context and a cluster that the provider overrides": async (b) => {
    const config = b.config(await b.hidden());
    config.clusters.push({ name: "real", cluster: b.cluster });
    const kubeconfig = b.write("config", { ...config, "current-context": "" });
    return { settings: { kubeconfig, context: "x", cluster: "real" } };
  },
  "KUBECONFIG unset": (b) => (b.write(".kube/config", b.config()), ambient(undefined, { HOME: b.dir })),
  "KUBECONFIG as a list, with gaps and a name that comes twice": async (b) => {
    const { clusters, ...rest } = b.config();
    const files = [b.write("a", { clusters }), "", `${b.dir}/absent`, b.write("empty", ""), b.write("b", rest)];
    return ambient([...files, b.write("c", b.config(await b.hidden(), {}))].join(":"));
  },
  "paths relative to the file": (b) => {
    b.write("etc/ca.crt", atob(b.cluster["certificate-authority-data"]));
    const user = b.plugin(json({ token: b.token }), { command: "../bin/plugin" });
    return ambient(
      b.write("etc/config", b.config({ server: b.cluster.server, "certificate-authority": "ca.crt" }, user)),
    );
  },

  "a tokenFile that ends in a newline": (b) => b.file(b.cluster, { tokenFile: b.write("token", `${b.token}\n`) }),
  "a tokenFile beside a stale token": (b) => b.file(b.cluster, { token: "old", tokenFile: b.write("token", b.token) }),
  "a password": async (b) =>
    b.file(await b.gateway({ admits: needing("authorization", `Basic ${btoa("me:p:w")}`) }), {
      username: "me",
      password: "p:w",
    }),
  impersonation: async (b) => {
    const headers = { user: "me", uid: "7", group: "a, b", "extra-example.test%2fscope": "all" };
    const admits = (request) =>
      Object.entries(headers).every(([key, value]) => needing(`impersonate-${key}`, value)(request));
    const as = { as: "me", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": { "example.test/scope": ["all"] } };
    return b.file(await b.gateway({ admits }), { token: "-", ...as });
  },
  "a client certificate with a SEC1 key": async (b) => {
    const { client, cluster } = await demandingCertificate(b);
    const key = b.write("key", pki.sec1(client.privateKeyPem));
    return b.file(cluster, { "client-certificate-data": btoa(client.certPem), "client-key": key });
  },
  "a plugin that needs its arguments, environment and cluster": (b) => {
    const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { part: b.token.slice(8) } }];
    const [args, env] = [[b.token.slice(0, 4)], [{ name: "PART", value: b.token.slice(4, 8) }]];
    const status = "{ token: process.argv[2] + process.env.PART + info.spec.cluster.config.part }";
    return b.file({ ...b.cluster, extensions }, b.plugin(status, { args, env, provideClusterInfo: true }));
  },
  "a plugin that gives a certificate": async (b) => {
    const { client, cluster } = await demandingCertificate(b);
    return b.file(
      cluster,
      b.plugin(json({ clientCertificateData: client.certPem, clientKeyData: client.privateKeyPem })),
    );
  },
  "a plugin whose tokens last two seconds": async (b) => {
    const admits = ({ headers }) => Date.now() - Number(headers.authorization.slice("Bearer ".length)) < 6000;
    const status = "{ token: String(Date.now()), expirationTimestamp: new Date(Date.now() + 2000) }";
    return b.file(await b.gateway({ admits }), b.plugin(status));
  },
  "a token beside a plugin that is not installed": (b) =>
    b.file(b.cluster, { token: b.token, ...b.plugin("{}", { command: "absent-plugin" }) }),
  "an OpenID token that has run out": async (b) => {
    const fresh = jwt(Math.round(Date.now() / 1000) + 3600);
    const config = { ...(await b.openId(fresh)), "id-token": jwt(1), "refresh-token": "-" };
    const cluster = await b.gateway({ admits: needing("authorization", `Bearer ${fresh}`) });
    const file = b.write("config", b.config(cluster, { "auth-provider": { name: "oidc", config } }));
    return { ...ambient(file), throughKubectl: true };
  },

  "a cluster CA that is an intermediate": async (b) => b.file(await b.gateway({ issuer: await pki.issuer(b.root) })),
  "a CA that only the system trusts": async (b) => ({
    ...b.file({ ...(await b.gateway()), "certificate-authority-data": undefined }),
    env: { SSL_CERT_FILE: b.write("system.crt", b.root.certPem) },
  }),
  "no verification, in YAML 1.1's words": (b) => {
    const text = YAML.stringify(b.config({ server: b.cluster.server, "insecure-skip-tls-verify": "yes" }));
    return { settings: { kubeconfig: b.write("config", text) } };
  },
  "a server with a path and a final slash, as Rancher's": async (b) => {
    const admits = (request) =>
      request.url !== (request.url = request.url.replace(/^\/k8s\/clusters\/c-1(?=\/\w)/, ""));
    const cluster = await b.gateway({ admits });
    return b.file({ ...cluster, server: `${cluster.server}/k8s/clusters/c-1/` });
  },
  "a bare host and port, in plain HTTP": async (b) => {
    const port = await b.servers.gateway(undefined, needing("authorization", undefined));
    return b.file({ server: `127.0.0.1:${port}` });
  },
  "a gateway that speaks only HTTP/2": async (b) => ({
    settings: { kubeconfig: b.config(await b.gateway({ onlyHttp2: true })) },
    throughKubectl: true,
  }),

  HTTPS_PROXY: async (b) => ({
    ...b.file(await b.hidden()),
    env: { HTTPS_PROXY: `http://127.0.0.1:${await b.servers.connectProxy()}` },
  }),
  "https_proxy with a password and no scheme": async (b) => {
    const port = await b.servers.connectProxy({ authorization: `Basic ${btoa("me:p@ss")}` });
    return {
      ...b.file(await b.hidden()),
      env: { https_proxy: `me:p%40ss@127.0.0.1:${port}`, NO_PROXY: "example.test" },
    };
  },
  "a NO_PROXY that names the cluster": async (b) => ({
    ...b.file({ ...(await b.hidden()), server: b.cluster.server.replace("127.0.0.1", "LOCALHOST") }),
    env: { HTTPS_PROXY: `http://127.0.0.1:${await b.servers.deadEnd()}`, NO_PROXY: "10.0.0.0/8, localhost" },
  }),
  "a SOCKS proxy-url": async (b) =>
    b.file({ ...(await b.hidden()), "proxy-url": `socks5://127.0.0.1:${await b.servers.socksProxy()}` }),
  "a proxy-url with TLS of its own": async (b) => {
    const proxy = await pki.serving(b.root, "localhost", { dnsNames: ["localhost", "kubernetes"] });
    const bundle = btoa(atob(b.cluster["certificate-authority-data"]) + b.root.certPem);
    const port = await b.servers.connectProxy({ tls: tlsOf(proxy) });
    return b.file({
      ...(await b.hidden()),
      "certificate-authority-data": bundle,
      "proxy-url": `https://localhost:${port}`,
    });
  },

  "429 with Retry-After": async (b) =>
    b.file(await b.gateway({ admits: failingOnce((response) => response.writeHead(429, { "retry-after": 0 }).end()) })),
  "503 with Retry-After": async (b) =>
    b.file(await b.gateway({ admits: failingOnce((response) => response.writeHead(503, { "retry-after": 0 }).end()) })),
  "connections that are dropped": async (b) =>
    b.file(await b.gateway({ admits: failingOnce((response) => response.destroy()) })),
  "a redirect": async (b) => {
    const admits = (request, response) =>
      request.url !== (request.url = request.url.replace(/^\/moved/, "")) ||
      request.method !== "GET" ||
      void response.writeHead(307, { location: `/moved${request.url}` }).end();
    return b.file(await b.gateway({ admits }));
  },

  "a server that the CA did not sign": async (b) => ({
    ...b.file(await b.gateway({ trusted: await pki.root() })),
    refused: /unable to get local issuer/,
  }),
  "a server with another name": async (b) => ({
    ...b.file({ ...(await b.gateway()), "tls-server-name": "other.test" }),
    refused: /does not match/,
  }),
  "a context that does not exist": (b) => ({
    settings: { ...b.file().settings, context: "absent" },
    refused: /has no context "absent"/,
  }),
  "a plugin that is not installed": (b) => ({
    ...b.file(b.cluster, b.plugin("{}", { command: "absent-plugin", args: [b.token], installHint: "Ask the team." })),
    refused: /absent-plugin is not installed. Ask the team./,
  }),
};
