/** The route through `kubectl proxy`, which inherits whatever else client-go can do. */
import { spawn } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Connection, sourceOf } from "./kubeconfig";
import type { Route } from "./request";

/** The watcher's input closes when this process ends, however it does. It then ends kubectl and removes the folder. */
const SUPERVISED = `
  exec 3<&0; trap '' INT HUP
  kubectl "$@" & pid=$!
  (read -r _ <&3; kill $pid; rm -rf "$0") >/dev/null 2>&1 &
  wait $pid`;

export async function kubectlRoute(connection: Connection): Promise<Route> {
  // Only this user can enter the folder, and so reach the socket.
  const folder = mkdtempSync(join(tmpdir(), "meshwright-"));
  const socketPath = join(folder, "api");
  const source = sourceOf(connection);
  const kubeconfig = source && ("path" in source ? source.path : join(folder, "kubeconfig"));
  if (source && "text" in source) writeFileSync(kubeconfig!, source.text, { mode: 0o600 });

  const { context, cluster } = connection;
  const settings = Object.entries({ "unix-socket": socketPath, kubeconfig, context, cluster });
  const flags = settings.flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
  const args = ["-c", SUPERVISED, folder, "proxy", "--append-server-path", ...flags];
  const child = spawn("sh", args, { env: { ...process.env, KUBERC: "off" } });
  try {
    await new Promise((resolve, reject) => {
      child.stdout.once("data", resolve);
      // kubectl's own message may quote the kubeconfig.
      child.once("exit", (code) => reject(new Error(code === 127 ? "it is not on PATH" : "it could not start")));
      child.once("error", reject);
    });
  } finally {
    for (const handle of [child, child.stdin, child.stdout, child.stderr.resume()]) (handle as Socket).unref();
  }
  return { server: new URL("http://localhost"), options: async () => ({ socketPath }) };
}
