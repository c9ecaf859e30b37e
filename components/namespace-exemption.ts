import * as pulumi from "@pulumi/pulumi";
import { EXEMPTION_LABEL, EXEMPTION_VALUE, KUBE_SYSTEM } from "../core/linkerd/names";
import { namespaceExemptionSchema } from "../core/args/schemas";
import { checkedArgs } from "./scope/inputs";
import { labelNamespace } from "./namespaces/label";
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
    const subject = `NamespaceExemption "${name}"`;
    super("linkerd:index:NamespaceExemption", name, checkedArgs(subject, namespaceExemptionSchema, args), opts);
    const scope = Scope.enter(this, subject, name, opts);
    const { namespace = KUBE_SYSTEM } = args;

    labelNamespace(scope, this, name, namespace, { [EXEMPTION_LABEL]: EXEMPTION_VALUE }, args);

    this.namespace = scope.after(namespace);
    scope.leave(this);
    this.registerOutputs({ namespace: this.namespace });
  }
}
