import * as fs from "node:fs";
import * as path from "node:path";
import { SANDBOX_CHART_VALUES, tool } from ".";
import { succeed } from "./checkout";

/** Installs both charts with the real Helm. `flags` go to the control plane's command. */
export async function helmInstall(sandbox, { charts }, values, ...flags) {
  const file = path.join(sandbox.dir, "values.json");
  fs.writeFileSync(file, JSON.stringify({ ...SANDBOX_CHART_VALUES, ...values }));
  const helm = await tool("helm");
  const place = ["--namespace", "linkerd", "--create-namespace"];
  const install = (name, ...args) =>
    succeed(sandbox, sandbox.dir, helm, "install", name, path.join(charts, name), ...place, ...args);
  await install("linkerd-crds", "--set", "installGatewayAPI=true");
  await install("linkerd-control-plane", "--values", file, ...flags);
}
