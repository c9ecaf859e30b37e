import * as pulumi from "@pulumi/pulumi";
import { labelNamespace } from "./namespaces/exempt";
import { parseArgs } from "./scope/args";
import { Scope } from "./scope/scope";

/** How the exemption's label is held. */
export interface ExemptionArgs {
  /** Overwrites another value that someone else has given the label. Default: false, which reports the conflict. */
  readonly force?: boolean;
  /** Leaves the label in place when the exemption is deleted. Default: false. */
  readonly retainOnDelete?: boolean;
}

export interface NamespaceExemptionArgs extends ExemptionArgs {
  /** An existing namespace; if this stack creates it, name that resource in `dependsOn`. Default: `kube-system`. */
  readonly namespace?: string;
}

/** Keeps Linkerd's webhooks away from a namespace. It owns one label there, and never the namespace. */
export class NamespaceExemption extends pulumi.ComponentResource {
  readonly namespace: pulumi.Output<string>;

  constructor(name: string, args: NamespaceExemptionArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const { subject, inputs, settings } = parseArgs("NamespaceExemption", name, args);
    super("linkerd:index:NamespaceExemption", name, inputs, opts);
    const scope = Scope.enter(this, subject, name, opts);
    const { namespace, ...held } = settings;

    labelNamespace(scope, namespace, held, { name, parent: this });

    this.namespace = scope.after(namespace);
    scope.leave(this);
    this.registerOutputs({ namespace: this.namespace });
  }
}
