import * as pulumi from "@pulumi/pulumi";
import { labelNamespace } from "./namespaces/exempt";
import { type MeshSettings, parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";

/** How the exemption's label is held. */
export interface ExemptionArgs {
  /**
   * Overwrites another value that someone else has given the label, which is otherwise refused. That value does not
   * come back on `destroy`. Default: false.
   */
  readonly force?: pulumi.Input<boolean>;
  /** Leaves the label in place when the exemption is deleted. Default: false. */
  readonly retainOnDelete?: pulumi.Input<boolean>;
}

/** The args of `NamespaceExemption`. */
export interface NamespaceExemptionArgs extends ExemptionArgs {
  /** An existing namespace; if this stack creates it, name that resource in `dependsOn`. Default: `kube-system`. */
  readonly namespace?: pulumi.Input<string>;
}

/**
 * Keeps Linkerd's webhooks away from a namespace. It owns the label `config.linkerd.io/admission-webhooks=disabled`
 * there, and never the namespace.
 *
 * @see docs/components.md
 */
export class NamespaceExemption extends pulumi.ComponentResource {
  /** The namespace that is exempt. */
  readonly namespace: pulumi.Output<string>;

  constructor(
    name: string,
    args: NamespaceExemptionArgs = {},
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part<MeshSettings["exemption"] & { namespace: string }>,
  ) {
    const parsed = parseArgs("NamespaceExemption", name, args, part);
    super("linkerd:index:NamespaceExemption", name, parsed.inputs, opts);
    const made = assemble(this, parsed, opts, (scope, settings) => {
      const { namespace, ...held } = settings;
      labelNamespace(scope, namespace, held, { name, parent: this });
      return {
        namespace: scope.gate.after(scope.owner === this ? scope.marks.output(["namespace"], namespace) : namespace),
      };
    });
    this.namespace = made.output("namespace");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}
