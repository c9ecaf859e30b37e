import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../cluster/cluster";
import type { Connection } from "../../cluster/kubeconfig";
import { LiveCluster } from "../../cluster/live";
import { holdBackShutdown, stackResourceOf, withSdkSettings } from "../../core/sdk-internals";
import type { Saved } from "../../core/state";
import type { Renewal } from "../../guards/declarations";
import type { Declared } from "../../guards/verdict";
import { onRealEngine } from "./engine";
import { readState } from "./state";

/** Where a run's evidence comes from. */
export interface Surroundings {
  readState(): Promise<Saved[]>;
  connect(connection: Connection): Promise<Cluster>;
}

/** What one outermost component has declared. */
export interface Member {
  readonly provider: pulumi.ProviderResource | undefined;
  readonly declarations: readonly Declared[];
}

const runs = new WeakMap<object, Run>();

/** All that the components of one preview or update share. One process may have many runs, in turn or at once. */
export class Run {
  /** Undefined under mocks. */
  surroundings?: Surroundings;
  readonly members: Member[] = [];
  /** What each `IssuerRequest` has made, by the hash of its key. */
  readonly renewals = new Map<string, Renewal>();
  /** For each component, the promise that it has made its children. */
  readonly assemblies = new WeakMap<pulumi.Resource, Promise<unknown>>();
  /** For each component with objects, the promise that the engine is through with them. */
  readonly applying: Promise<unknown>[] = [];
  /** The first refusal. No component that is still waiting for its guards goes ahead after it. */
  stoppedBy?: Error;
  private reading?: Promise<Saved[]>;

  private constructor() {
    if (!onRealEngine()) return;
    this.surroundings = { readState, connect: (connection) => LiveCluster.connect(connection) };
    holdBackShutdown(pulumi.runtime, () => !!this.stoppedBy || pulumi.log.hasErrors());
  }

  static current(): Run {
    // A program in another language has no stack resource here, and starts a process for each run.
    const key = (onRealEngine() ? stackResourceOf(pulumi.runtime) : pulumi.runtime.getMonitor()) ?? process;
    if (!runs.has(key)) runs.set(key, new Run());
    return runs.get(key)!;
  }

  /** The state as the run's first component found it. Undefined under mocks. */
  state(): Promise<Saved[]> | undefined {
    return (this.reading ??= this.surroundings?.readState());
  }

  /** Fails the program, which keeps the engine from deleting anything, also under `--continue-on-error`. */
  stop(error: Error): void {
    this.stoppedBy ??= error;
    void Promise.reject(error);
  }

  /** Runs `act` when the engine is about to act on a resource. Mocks have no hooks. */
  hook(act: (resource: pulumi.ResourceHookArgs) => Promise<void>, onDryRun = false): pulumi.ResourceHook[] {
    // A name that no other copy of this package in the program has.
    return onRealEngine()
      ? [new pulumi.ResourceHook(`linkerd-${randomUUID()}`, withSdkSettings(act), { onDryRun })]
      : [];
  }
}
