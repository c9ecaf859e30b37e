import * as pulumi from "@pulumi/pulumi";
import type { PolicyForm } from "../core/access/objects";
import type { ProxyProtocol } from "../core/access/settings";
import { accessPolicySchema } from "../core/args/access";
import { declarePolicy, formOf } from "./access/declare";
import { type Grammar, parse } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";

/** One caller. Where it has several of the first three fields, a request must fit them all. */
export interface CallerArgs {
  /** The meshed pods with this service account, in `namespace` or else in the policy's own. */
  readonly serviceAccount?: pulumi.Input<string>;
  /** Without `serviceAccount`, every meshed pod in this namespace. */
  readonly namespace?: pulumi.Input<string>;
  /** Clients at these networks or addresses, meshed or not. */
  readonly networks?: pulumi.Input<pulumi.Input<string>[]>;
  /** Any client, meshed or not. It excludes the three fields above. Default: false. */
  readonly anyone?: pulumi.Input<boolean>;
  /** The HTTP paths that it may call, each with all that is below it. Default: all, in any protocol. */
  readonly paths?: pulumi.Input<pulumi.Input<string>[]>;
}

/** The args of `AccessPolicy`. */
export interface AccessPolicyArgs {
  /** The pods' namespace, such as a `MeshedNamespace`'s `name`. */
  readonly namespace: pulumi.Input<string>;
  /** The labels of the pods. An empty map is every pod in the namespace. */
  readonly podSelector: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** The name of a container's port, or its number as text. */
  readonly port: pulumi.Input<string>;
  /** Who may call the port. Everyone else is denied, but for the kubelet's probes. Up to 50 callers. */
  readonly allow: pulumi.Input<pulumi.Input<CallerArgs>[]>;
  /** What the port speaks. Default: `Opaque` for a port that Linkerd takes for one, such as 5432, and else `Detect`. */
  readonly protocol?: pulumi.Input<ProxyProtocol>;
  /**
   * The paths of the pods' HTTP probes on this port, which anyone may get. They matter only beside a caller with `paths`.
   * Default: those of the selected workloads in the cluster, or before there are any, the usual ones such as `/healthz`.
   */
  readonly probePaths?: pulumi.Input<pulumi.Input<string>[]>;
  /** Logs what would be denied, and lets it through. It needs Linkerd 2.16. Default: false. */
  readonly audit?: pulumi.Input<boolean>;
}

const GRAMMAR: Grammar<PolicyForm> = { schema: accessPolicySchema, settingsOf: (args) => args };

/**
 * Says who may call one port of some pods. Adding, changing or removing it denies no caller that is allowed both before
 * and after.
 *
 * @see docs/applications.md
 */
export class AccessPolicy extends pulumi.ComponentResource {
  /** The name of the Server, as Linkerd's metrics and logs give it. It changes with each edit of the policy. */
  readonly serverName: pulumi.Output<string>;

  constructor(name: string, args: AccessPolicyArgs, opts: pulumi.ComponentResourceOptions = {}) {
    // The objects follow from the cluster, so there is always something to wait for.
    const parsed = { ...parse("AccessPolicy", name, args ?? {}, GRAMMAR), settings: undefined };
    super("linkerd:index:AccessPolicy", name, args, opts);
    const made = assemble(
      this,
      parsed,
      opts,
      (scope, form) => {
        const { server, resources } = declarePolicy(scope, form, { name, parent: this, dependsOn: opts.dependsOn });
        const applied = pulumi.all(resources.map(({ urn }) => urn)).apply(() => server.metadata.name);
        return {
          serverName: scope.gate.after(
            scope.marks.output(["allow", "podSelector", "port", "audit", "protocol", "probePaths"], applied),
          ),
        };
      },
      formOf,
    );
    this.serverName = made.output("serverName");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}
