import { ClusterError } from "../cluster/cluster";
import { NoKubeconfigError } from "../cluster/kubeconfig";
import { LiveCluster } from "../cluster/live";

/** The flags of the commands that work without Pulumi. */
export interface ClusterFlags {
  readonly context?: string[];
  readonly kubeconfig?: string;
  readonly namespace?: string;
  readonly trialNamespace?: string;
  readonly propagationSeconds: number;
  readonly json?: boolean;
}

/** Undefined stands for the current context. */
export function contextsOf({ context }: ClusterFlags): (string | undefined)[] {
  return context ? [...new Set(context)] : [undefined];
}

export function titleOf(context: string | undefined): string {
  return context ?? "(current context)";
}

/** What `work` makes of a cluster, or why that cannot be told. */
export async function inCluster<T>(
  { kubeconfig }: Pick<ClusterFlags, "kubeconfig">,
  context: string | undefined,
  work: (cluster: LiveCluster) => Promise<T>,
): Promise<T | { error: string }> {
  try {
    return await work(await LiveCluster.connect({ kubeconfig, context }));
  } catch (error) {
    if (error instanceof NoKubeconfigError) return { error: "--kubeconfig names no file" };
    if (error instanceof ClusterError) return { error: error.message };
    throw error;
  }
}
