/** Which proxy a connection goes through, by the rules of Go's `httpproxy`. */
import type { Agent, AgentOptions } from "node:https";
import { BlockList, isIP } from "node:net";

/** `server` is a whole URL, in the kubeconfig's own spelling. */
export function environmentProxy(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const url = new URL(server);
  const isSecure = url.protocol === "https:";
  const proxy = variable(isSecure ? "HTTPS_PROXY" : "HTTP_PROXY");
  const host = bareHost(url);
  // Go spares localhost only in lower case.
  if (!proxy || (host === "localhost" && server.includes(host))) return undefined;
  const exceptions = ["127.0.0.0/8", "::1", ...variable("NO_PROXY").toLowerCase().split(",")];
  const port = url.port || (isSecure ? "443" : "80");
  if (exceptions.some((entry) => covers(entry.trim(), host, port))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** Without the brackets of an IPv6 address. */
export function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, bracketed, plain, onlyPort = port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  const name = bracketed ?? plain ?? entry;
  if (!name || onlyPort !== port) return false;
  if (isIP(host)) return inRange(name, host);
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

function inRange(range: string, address: string): boolean {
  const [network = "", prefix] = range.split("/");
  const [family, longest] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const length = prefix === undefined ? longest : parseInt(prefix);
  if (isIP(network) !== isIP(address) || !(length >= 0 && length <= longest)) return false;
  const list = new BlockList();
  list.addSubnet(network, length, family);
  return list.check(address, family);
}

/** As in Go, an `https://` proxy is verified like the cluster, and a SOCKS proxy resolves the cluster's name. */
export async function proxyAgent(proxy: string, { protocol }: URL, options: AgentOptions): Promise<Agent> {
  // Node's own message would quote the URL, password and all.
  if (!URL.canParse(proxy)) throw new Error("the proxy's address is not a URL");
  const agent = proxy.startsWith("socks5")
    ? new (await import("socks-proxy-agent")).SocksProxyAgent(proxy.replace(/^socks5:/, "socks5h:"), options)
    : new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options);
  // Left unset, it is guessed from a stack trace, which a program may have shortened or reformatted.
  agent.protocol = protocol;
  return agent;
}
