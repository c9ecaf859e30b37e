/** The route to the API server that needs no other program. */
import { existsSync, readFileSync } from "node:fs";
import { Agent } from "node:https";
import { isIP } from "node:net";
import { checkServerIdentity, type ConnectionOptions, rootCertificates } from "node:tls";
import { Credentials } from "./credentials";
import { type ClusterEntry, contentOf, isOn, type Profile } from "./kubeconfig";
import { bareHost, environmentProxy, proxyAgent } from "./proxy";
import type { Route } from "./request";

/** Idle connections close soon, before a load balancer can drop them unnoticed. */
const CONNECTION_POOL = { keepAlive: true, maxSockets: 4, timeout: 2000 };
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

export async function directRoute(profile: Profile): Promise<Route> {
  const { cluster } = profile;
  // client-go takes a bare host and port for plain HTTP, since it decides before it has looked at the TLS settings.
  const address = cluster.server.includes("://") ? cluster.server : `http://${cluster.server}`;
  const server = new URL(address);
  const proxy = cluster["proxy-url"] || environmentProxy(address, process.env);
  if (server.protocol === "http:") {
    // Nor does it send credentials in clear.
    const agent = proxy ? await proxyAgent(proxy, server, {}) : undefined;
    return { server, options: async () => ({ agent }) };
  }

  const trust = trustOf(cluster);
  const agent = proxy ? await proxyAgent(proxy, server, trust) : new Agent(CONNECTION_POOL);
  const name = cluster["tls-server-name"] || bareHost(server);
  const identity: ConnectionOptions = {
    servername: isIP(name) ? "" : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
  const credentials = new Credentials(profile);
  return {
    server,
    options: async () => ({ agent, ...trust, ...identity, ...(await credentials.present()) }),
    refused: () => credentials.forget(),
  };
}

function trustOf(cluster: ClusterEntry): ConnectionOptions {
  return {
    ca: contentOf(cluster["certificate-authority-data"], cluster["certificate-authority"]) ?? systemRoots(),
    rejectUnauthorized: !isOn(cluster["insecure-skip-tls-verify"]),
    // Go trusts every certificate that it is given, whether or not it is a root.
    allowPartialTrustChain: true,
  };
}

/** Go asks the system, and Node has a list of its own. */
function systemRoots(): string[] {
  const files = [process.env.SSL_CERT_FILE, process.env.NODE_EXTRA_CA_CERTS, ...SYSTEM_BUNDLES];
  const present = files.filter((file): file is string => file !== undefined && existsSync(file));
  return [...present.map((file) => readFileSync(file, "utf8")), ...rootCertificates];
}
