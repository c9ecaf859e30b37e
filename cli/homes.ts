/** The clusters that a fleet's meshes run in. */
import { profileOf } from "../cluster/kubeconfig";
import { LiveCluster } from "../cluster/live";
import { trustRootsRef } from "../cluster/rotation";
import type { Home } from "./meshes";
import { Stop } from "./output";
import { type Restarts, type RestartSettings, restartStale } from "./restarts";

export class Homes {
  private readonly clusters = new Map<string, LiveCluster>();

  /** It rejects with a `ClusterError` for a cluster that is down, and with a `Stop` for another cluster. */
  async reach(title: string, { connection, namespace, uid }: Home): Promise<LiveCluster> {
    const key = JSON.stringify(profileOf(connection));
    const cluster = this.clusters.get(key) ?? (await LiveCluster.connect(connection));
    const roots = await cluster.getNow(trustRootsRef(namespace)).catch((error: unknown) => {
      // The kubeconfig may have been put right by the next time.
      this.clusters.delete(key);
      throw error;
    });
    this.clusters.set(key, cluster);
    if (roots?.metadata.uid === uid) return cluster;
    throw new Stop(
      `${title}: its provider's settings do not lead to the cluster that has its trust roots. Check the kubeconfig and its current context.`,
    );
  }

  async restart(title: string, home: Home, settings: RestartSettings): Promise<Restarts> {
    return restartStale(await this.reach(title, home), title, { ...settings, namespace: home.namespace });
  }
}
