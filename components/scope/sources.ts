/** Where one component's evidence comes from. Each source throws `Unseen` if it cannot be read. */
import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../cluster/cluster";
import type { PeerSettings } from "../../core/args/defaults";
import { aliasUrns, providerInput } from "../../core/sdk-internals";
import { type History, historyOf } from "../../core/state";
import { known, type ProviderSettings, Unseen } from "../../guards/guard";
import type { Run } from "../run/run";
import { peek } from "./inputs";

const SETTINGS = ["kubeconfig", "context", "cluster", "enableServerSideApply", "renderYamlToDirectory"] as const;

/** Undefined stands for the default provider. */
export function kubernetesProviderOf(resource: pulumi.Resource): pulumi.ProviderResource | undefined {
  return resource.getProvider("kubernetes:core/v1:Namespace");
}

export class Sources {
  private history?: Promise<History>;
  private connection?: Promise<Cluster>;
  private observed?: Promise<Cluster>;

  constructor(
    private readonly run: Run,
    private readonly owner: pulumi.Resource,
    private readonly isExport: boolean,
  ) {}

  state(): Promise<History> {
    return (this.history ??= this.readState());
  }

  cluster(): Promise<Cluster> {
    return (this.connection ??= this.connect());
  }

  /** The cluster in which the component runs. For an export, that is the one that `observe` names, if any. */
  running(observe: PeerSettings | undefined): Promise<Cluster> {
    return observe && this.isExport ? (this.observed ??= this.observe(observe)) : this.cluster();
  }

  async provider(): Promise<ProviderSettings> {
    const provider = kubernetesProviderOf(this.owner);
    if (!provider) {
      const config = new pulumi.Config("kubernetes");
      const fromConfig = Object.fromEntries(SETTINGS.map((key) => [key, config.get(key)]));
      const enableServerSideApply = fromConfig.enableServerSideApply ?? process.env.PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY;
      return { ...fromConfig, enableServerSideApply };
    }
    const values = await Promise.all(SETTINGS.map((key) => providerInput(provider, key)));
    if (pulumi.containsUnknowns(values)) throw new Unseen("provider", "leads to a cluster that is not known yet.");
    return Object.fromEntries(SETTINGS.map((key, index) => [key, values[index]]));
  }

  private async readState(): Promise<History> {
    const reading = this.run.state()?.catch(({ message }: Error) => {
      const fix = "Check the backend and your access to it, and run the update again.";
      throw new Unseen("state", `cannot be read, so no change is known to be safe: ${message}. ${fix}`);
    });
    if (!reading) throw new Unseen("state", "is mocked.", "mocks");
    const [all, urns] = await Promise.all([reading, peek([this.owner.urn, ...aliasUrns(this.owner)])]);
    return historyOf(all, urns as string[]);
  }

  private async observe({ kubeconfig, context }: PeerSettings): Promise<Cluster> {
    if (!this.run.surroundings) throw new Unseen("cluster", "is mocked.", "mocks");
    const arrived = known("rotation.observe.kubeconfig", await peek({ kubeconfig }));
    // One that turns out empty must not lead to whichever cluster is current.
    return this.run.surroundings.connect({
      kubeconfig: kubeconfig === undefined ? undefined : arrived.kubeconfig || "(empty)",
      context,
    });
  }

  private async connect(): Promise<Cluster> {
    if (this.isExport) throw new Unseen("cluster", "is not read by an export.", "export");
    if (!this.run.surroundings) throw new Unseen("cluster", "is mocked.", "mocks");
    // The owner is registered after its dependencies, which may be what makes the cluster reachable.
    const [settings] = await Promise.all([this.provider(), peek(this.owner.urn)]);
    return this.run.surroundings.connect(settings);
  }
}
