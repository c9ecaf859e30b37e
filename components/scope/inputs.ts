/** Reading Inputs that may be unknown in a preview. */
import * as pulumi from "@pulumi/pulumi";
import type { Pair } from "../../core/args/defaults";
import { readSupplied, type Supplied } from "../../core/pki/supplied";
import { onRealEngine } from "../run/engine";
import type { Gate } from "./gate";

/** An Input's value once it settles, or undefined if it is unknown in this preview. */
export async function peek<T>(input: pulumi.Input<T> | undefined): Promise<pulumi.Unwrap<T> | undefined> {
  let known: pulumi.Unwrap<T> | undefined;
  // Secretness settles whether or not the callback ran.
  await pulumi.isSecret(pulumi.output(input).apply((value) => void (known = value as pulumi.Unwrap<T>)));
  return known;
}

/** For `dependsOn`, which takes the resources that an Output comes from, known or not. */
export function resourcesBehind(outputs: readonly unknown[]): pulumi.Input<pulumi.Resource[]> {
  return outputs.length > 0 ? pulumi.output(outputs).apply(() => []) : [];
}

const ABSENT = "";

/** Reads a supplied certificate and key. An Output that turns out to hold no text is reported as empty. */
export async function readSuppliedInputs(given: Pair<pulumi.Input<string>>): Promise<Supplied> {
  const text = async (input?: pulumi.Input<string>): Promise<string | undefined> =>
    input === undefined
      ? undefined
      : peek(pulumi.output(input).apply((pem) => (typeof pem === "string" ? pem : ABSENT)));
  const [certPem, privateKeyPem] = await Promise.all([text(given.certPem), text(given.privateKeyPem)]);
  return readSupplied({ certPem, privateKeyPem }, new Date());
}

export const LEFT_OUT = "is new and needed, but --target or --exclude leaves it out. Run the update without that flag.";
const NOT_MOCKED =
  "gets no value from these mocks. Use linkerdMocks() from @meshwright/linkerd/testing, which can wrap yours.";
const whyAbsent = (): string => (onRealEngine() ? LEFT_OUT : NOT_MOCKED);

/** A new resource's output is undefined in an update that `--target` keeps from creating the resource. */
export function faultIfAbsent(output: pulumi.Output<unknown>): Promise<string | undefined> {
  return peek(output.apply((value) => (value === undefined ? whyAbsent() : undefined)));
}

/** The same as a refusal, for an output that the guards themselves wait for, or that comes after them. */
export function created<T>(gate: Gate, name: string, output: pulumi.Output<T | undefined>): pulumi.Output<T> {
  const refused = (): Promise<unknown> =>
    gate.refuse([{ path: name, message: whyAbsent() }]).then(() => pulumi.unknown);
  return output.apply((value) => value ?? refused()) as pulumi.Output<T>;
}
