/** One Automation API process, which runs every update of its stacks as an inline program. */
import * as fs from "node:fs";
import * as path from "node:path";
import { program } from "./mesh";

const DRIVER = program(`
  const { LocalWorkspace } = require("@pulumi/pulumi/automation");
  process.on("message", async ({ id, projectName, stackName, workDir, envVars, args }) => {
    async function program() {
      const provider = new k8s.Provider("cluster", { kubeconfig: envVars.KUBECONFIG });
      const { rotation } = new linkerd.Mesh("mesh", args, { provider });
      return { rotation };
    }
    try {
      const stack = await LocalWorkspace.selectStack({ projectName, stackName, program }, { workDir, envVars });
      process.send({ id, code: 0, output: (await stack.up({ color: "never" })).stdout });
    } catch (error) {
      process.send({ id, code: 1, output: String(error) });
    }
  });`);

/** It lies in the project `dir`, for its packages. Gives a function that updates a stack's mesh to some args. */
export function startInlineDriver(workspace, dir) {
  const file = path.join(dir, "driver.js");
  fs.writeFileSync(file, DRIVER);
  // Only a stack's own provider leads to a cluster.
  const env = { KUBECONFIG: path.join(workspace.dir, "no-kubeconfig") };
  const child = workspace.spawn(process.execPath, [file], {
    cwd: dir,
    env,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let [count, errors] = [0, ""];
  child.stderr.on("data", (text) => (errors += text));
  const ended = new Promise((resolve) => child.once("close", resolve));
  const waiting = new Map();
  child.on("message", ({ id, ...result }) => waiting.get(id)(result));

  return (sandbox, stack, args) =>
    new Promise((resolve, reject) => {
      const id = ++count;
      waiting.set(id, resolve);
      ended.then((code) => reject(new Error(`The Automation API process ended with ${code}:\n${errors}`)));
      const where = { projectName: stack.project, stackName: stack.name, workDir: stack.dir, envVars: sandbox.env };
      child.send({ id, ...where, args }, () => {});
    });
}
