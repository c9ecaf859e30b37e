import type { ChildProcess, SpawnOptions } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { type Admission, type PodOverrides, admit, createNamespace } from "./cluster/admit";
import type { Api } from "./cluster/api";
import { startKubelet } from "./cluster/kubelet";
import { startServers } from "./cluster/servers";
import { prepareEnvironment } from "./environment";
import { type Check, type CheckOptions, linkerdCheck } from "./linkerd-check";
import { Processes, type RunOptions, type RunResult } from "./processes";
import { afterExit } from "./processes/cleanup";
import { stackContexts } from "./stack-files";
import { ensureToolchain } from "./toolchain";
import { Webhooks } from "./webhooks";

const CONTEXT = "sandbox";

export interface SandboxOptions {
  /** The first value of `webhooks.secretDelayMs`. The default is 0. */
  readonly secretDelayMs?: number;
  /** `false` keeps the stand-in injector even though `LINKERD_CONTROLLER` is set. */
  readonly realInjector?: boolean;
}

/** A throwaway cluster and Pulumi backend. */
export interface Sandbox {
  /** Holds everything of this sandbox, the servers' logs included, and goes with it. */
  readonly dir: string;
  readonly env: NodeJS.ProcessEnv;
  readonly kubeconfig: string;
  readonly context: string;
  readonly api: Api;
  readonly webhooks: Webhooks;
  /** Runs a program in the sandbox's environment, by default in `dir`. Never throws on its exit status. */
  run(command: string, args?: readonly string[], options?: RunOptions): Promise<RunResult>;
  /** As `run`, but gives the child, which leads its own process group. Whatever it started ends with it. */
  spawn(command: string, args?: readonly string[], options?: SpawnOptions): ChildProcess;
  admit(namespace: string, pod?: PodOverrides): Promise<Admission>;
  createNamespace(name: string, labels?: Record<string, string>): Promise<void>;
  linkerdCheck(options?: CheckOptions): Promise<Check[]>;
  stop(): Promise<void>;
}

export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const controller = options.realInjector === false ? undefined : linkerdController();
  const toolchain = await ensureToolchain();
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-sandbox-")));
  const withdraw = afterExit({ folder: dir });
  const kubeconfig = path.join(dir, "kubeconfig");
  const egressSocket = path.join(dir, "egress.sock");
  const env = prepareEnvironment(dir, kubeconfig, toolchain);
  const processes = new Processes(env, dir);
  const lifetime = new AbortController();
  const stop = async (): Promise<void> => {
    lifetime.abort();
    await processes.stop();
    await fs.promises.rm(dir, { recursive: true, force: true, maxRetries: 5 });
    withdraw();
  };

  try {
    const contexts = [CONTEXT, ...stackContexts()];
    const api = await startServers({ processes, programs: toolchain.cluster, dir, kubeconfig, contexts, egressSocket });
    lifetime.signal.addEventListener("abort", () => api.close());
    const webhooks = new Webhooks(api, controller ? { controller, processes, dir, kubeconfig } : undefined);
    webhooks.secretDelayMs = options.secretDelayMs ?? 0;
    await webhooks.listen(egressSocket, lifetime.signal);
    await startKubelet(api, lifetime.signal);
    return {
      dir,
      env,
      kubeconfig,
      context: CONTEXT,
      api,
      webhooks,
      run: (...args) => processes.run(...args),
      spawn: (...args) => processes.spawn(...args),
      admit: (...args) => admit(api, ...args),
      createNamespace: (...args) => createNamespace(api, ...args),
      linkerdCheck: (checkOptions) => linkerdCheck(processes, checkOptions),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

function linkerdController(): string | undefined {
  const { LINKERD_CONTROLLER } = process.env;
  if (!LINKERD_CONTROLLER) return undefined;
  if (fs.existsSync(LINKERD_CONTROLLER)) return path.resolve(LINKERD_CONTROLLER);
  throw new Error(`LINKERD_CONTROLLER names ${LINKERD_CONTROLLER}, which does not exist. Correct it, or unset it.`);
}
