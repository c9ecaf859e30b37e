import { once } from "node:events";
import * as net from "node:net";

/** Inside loopback, because the API server dials a webhook's ClusterIP. */
export const SERVICE_RANGE = "127.96.0.0/24";
/** Endpoints may not hold loopback addresses. This range is reserved for documentation, and nothing dials it. */
export const POD_RANGE = "192.0.2.0/24";

/** What Linkerd's chart needs for `linkerd check` to pass on a sandbox. */
export const SANDBOX_CHART_VALUES = { clusterNetworks: `${POD_RANGE},${SERVICE_RANGE}` };

/** Addresses repeat after 254 pods. */
export function podAddress(index: number): string {
  return POD_RANGE.replace("0/24", String((index % 254) + 1));
}

export async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as net.AddressInfo;
  await once(server.close(), "close");
  return port;
}
