import type { ChildProcess, SpawnOptions } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { prepareEnvironment } from "./environment";
import { type Check, type CheckOptions, linkerdCheck } from "./linkerd-check";
import { Processes, type RunOptions, type RunResult } from "./processes";
import { afterExit } from "./processes/cleanup";
import type { Toolchain } from "./toolchain";

/** A temporary folder with a Pulumi backend, whose programs know only the cluster in its own kubeconfig. */
export interface Workspace {
  readonly dir: string;
  readonly env: NodeJS.ProcessEnv;
  /** A path in the folder. A bare workspace leaves it to the caller to write the file. */
  readonly kubeconfig: string;
  /** Runs a program in the workspace's environment. Never throws on its exit status. */
  run(command: string, args?: readonly string[], options?: RunOptions): Promise<RunResult>;
  /** As `run`, but gives the child, which leads its own process group. Whatever it started ends with it. */
  spawn(command: string, args?: readonly string[], options?: SpawnOptions): ChildProcess;
  linkerdCheck(options?: CheckOptions): Promise<Check[]>;
  stop(): Promise<void>;
}

export function openWorkspace(toolchain: Toolchain): Workspace & { readonly processes: Processes } {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-sandbox-")));
  const withdraw = afterExit({ folder: dir });
  const kubeconfig = path.join(dir, "kubeconfig");
  const env = prepareEnvironment(dir, kubeconfig, toolchain);
  const processes = new Processes(env, dir);
  return {
    dir,
    env,
    kubeconfig,
    processes,
    run: (...args) => processes.run(...args),
    spawn: (...args) => processes.spawn(...args),
    linkerdCheck: (options) => linkerdCheck(processes, options),
    async stop() {
      await processes.stop();
      await fs.promises.rm(dir, { recursive: true, force: true, maxRetries: 5 });
      withdraw();
    },
  };
}
