/** Components work with plain settings. Marks put back, on what they make, what was unknown or secret in the args. */
import * as pulumi from "@pulumi/pulumi";
import type { ArgPath } from "../../core/args/paths";
import { Secrets } from "../../core/args/secrets";
import { PLACEHOLDER } from "../../core/args/stand-ins";
import { holds, rewritten } from "../../core/args/structure";
import { isRecord } from "../../core/kubernetes/manifest";

const GROUP = /^(controlPlane|webhooks|trustAnchors|webhookAuthorities|exemption)\./;
/** These args go into the names of resources, which Pulumi cannot keep secret. */
const PUBLIC = /^((extensions\.\w+\.)?namespace|linkerdNamespace|namePrefix|nameSuffix)$/;

function touches(paths: readonly string[], args: readonly string[]): boolean {
  const within = (inner: string, outer: string): boolean => `${inner}.`.startsWith(`${outer}.`);
  return paths.some((path) => args.some((arg) => within(path, arg) || within(arg, path)));
}

export class Marks {
  private readonly unknown: readonly string[];
  private readonly secret: readonly string[];
  private readonly secrets: Secrets;

  /** `isFirst` says that no earlier update has given the unknown args a value to stand in. */
  constructor(
    unknown: readonly string[] = [],
    secrets: ReadonlyMap<string, unknown> = new Map(),
    private readonly isFirst = false,
  ) {
    const kept = [...secrets].filter(([path]) => !PUBLIC.test(path));
    this.unknown = unknown.map((path) => path.replace(GROUP, ""));
    this.secret = kept.map(([path]) => path.replace(GROUP, ""));
    this.secrets = new Secrets(kept);
  }

  get hasSecrets(): boolean {
    return this.secret.length > 0;
  }

  /** Whether any of these args, or a part of one, is unknown. */
  isUnknown(...args: ArgPath[]): boolean {
    return touches(this.unknown, args);
  }

  /** The same, where the last update has no value to stand in. */
  hasNoStandIn(...args: ArgPath[]): boolean {
    return this.isFirst && this.isUnknown(...args);
  }

  isSecret(...args: ArgPath[]): boolean {
    return touches(this.secret, args);
  }

  /** A resource's input that follows from `args`. It stays a plain value where it can, for transforms to read. */
  from<T>(args: readonly ArgPath[], value: T): pulumi.Input<T> {
    return this.isUnknown(...args) ? (pulumi.runtime.unknownValue as T) : this.secretIf(args, value);
  }

  /** The same for an input whose change replaces its resource: the last update's value is kept. */
  steadyFrom<T>(args: readonly ArgPath[], value: pulumi.Input<T>): pulumi.Input<T> {
    return this.hasNoStandIn(...args)
      ? (pulumi.output(pulumi.unknown) as pulumi.Output<never>)
      : this.secretIf(args, value);
  }

  /** A component's output that follows from `args`. */
  output<T>(args: readonly ArgPath[], value: pulumi.Input<T>): pulumi.Output<T> {
    return pulumi.output(this.secretIf(args, this.isUnknown(...args) ? pulumi.unknown : value)) as pulumi.Output<T>;
  }

  secretIf<T>(args: readonly ArgPath[], value: pulumi.Input<T>): pulumi.Input<T> {
    return this.isSecret(...args) ? (pulumi.secret(value) as pulumi.Output<T>) : value;
  }

  /** An object whose parts are unknown where they hold a placeholder, and secret where they come from a secret. */
  applyTo<T>(object: T): T {
    if (this.unknown.length + this.secret.length === 0) return object;
    return rewritten(object, (value, path) => {
      const isMadeUp =
        typeof value === "string" ? value.includes(PLACEHOLDER) : isRecord(value) && Object.hasOwn(value, PLACEHOLDER);
      if (isMadeUp && this.unknown.length > 0) return { value: pulumi.runtime.unknownValue };
      return this.secrets.has(value, path) ? { value: pulumi.secret(value) } : undefined;
    }) as T;
  }

  holdsSecret(object: object): boolean {
    return this.hasSecrets && holds(object, (value, path) => this.secrets.has(value, path));
  }

  /** The inputs of a part. It has the args under other paths, so each one that may be affected is marked whole. */
  onPart(args: pulumi.Inputs): pulumi.Inputs {
    const under = (key: string): string[] => (GROUP.test(`${key}.`) ? Object.keys(args[key]) : [key]);
    const marked = Object.entries(args).map(([key, value]) => [key, this.from(under(key) as ArgPath[], value)]);
    return this.applyTo(Object.fromEntries(marked));
  }

  redacted(message: string): string {
    return this.secrets.redacted(message);
  }
}
