import * as fs from "node:fs";
import * as path from "node:path";
import { type Admission, type PodOverrides, admit, createNamespace } from "./cluster/admit";
import type { Api } from "./cluster/api";
import { startKubelet } from "./cluster/kubelet";
import { startServers } from "./cluster/servers";
import { stackContexts } from "./stack-files";
import { ensureToolchain } from "./toolchain";
import { Webhooks } from "./webhooks";
import { openWorkspace, type Workspace } from "./workspace";

const CONTEXT = "sandbox";

export interface SandboxOptions {
  /** The first value of `webhooks.secretDelayMs`. The default is 0. */
  readonly secretDelayMs?: number;
  /** `false` keeps the stand-in injector even though `LINKERD_CONTROLLER` is set. */
  readonly realInjector?: boolean;
}

/** A workspace with a throwaway cluster. The servers' logs are in its folder. */
export interface Sandbox extends Workspace {
  readonly context: string;
  readonly api: Api;
  readonly webhooks: Webhooks;
  admit(namespace: string, pod?: PodOverrides): Promise<Admission>;
  createNamespace(name: string, labels?: Record<string, string>): Promise<void>;
}

export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const controller = options.realInjector === false ? undefined : linkerdController();
  const toolchain = await ensureToolchain();
  const { processes, ...workspace } = openWorkspace(toolchain);
  const { dir, kubeconfig } = workspace;
  const egressSocket = path.join(dir, "egress.sock");
  const lifetime = new AbortController();
  const stop = (): Promise<void> => {
    lifetime.abort();
    return workspace.stop();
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
      ...workspace,
      context: CONTEXT,
      api,
      webhooks,
      admit: (...args) => admit(api, ...args),
      createNamespace: (...args) => createNamespace(api, ...args),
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
