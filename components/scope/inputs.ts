/** Checking args, and reading Inputs that may be unknown in a preview. */
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { isRecord } from "../../core/kubernetes/manifest";
import { PemError, readPrivateKey } from "../../core/pki/pem";
import { InputError, refuse } from "../../core/problems";
import { structureProblems } from "../../core/args/structure";
import { readSupplied, type Supplied } from "../../core/pki/supplied";
import { validityFault } from "../../core/pki/certificate-faults";
import { isDeferred, problemsOf } from "../../core/args/validate";
import { bundleOf, readCertificates } from "../../core/pki/x509";

/** Refuses bad args, and returns good ones in the form that may be stored in state. */
export function checkedArgs(subject: string, schema: z.ZodType, args: object): pulumi.Inputs {
  refuse(subject, structureProblems(args));
  refuse(subject, problemsOf(schema, args));
  return concealed(args) as pulumi.Inputs;
}

/** Every PEM field becomes a secret: a key may be given as a plain string, or in the wrong field. */
function concealed(value: unknown, field = ""): unknown {
  if (field.endsWith("Pem") && value !== undefined) return pulumi.secret(value).apply((pem) => tidied(field, pem));
  if (!isRecord(value) || isDeferred(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, concealed(item, key)]));
}

/** The normal form, so that pasting a PEM another way is no diff. Faulty text is for the checks to report. */
function tidied(field: string, pem: unknown): unknown {
  try {
    if (typeof pem !== "string") return pem;
    return field === "privateKeyPem" ? readPrivateKey(pem).pkcs8Pem : bundleOf(readCertificates(pem));
  } catch (error) {
    if (error instanceof PemError) return pem;
    throw error;
  }
}

/** An Input's value once it settles, or undefined if it is unknown in this preview. */
export async function peek<T>(input: pulumi.Input<T> | undefined): Promise<pulumi.Unwrap<T> | undefined> {
  let known: pulumi.Unwrap<T> | undefined;
  // Secretness settles whether or not the callback ran.
  await pulumi.isSecret(pulumi.output(input).apply((value) => void (known = value as pulumi.Unwrap<T>)));
  return known;
}

const ABSENT = "";

/** Reads a supplied certificate and key. An Output that turns out to hold no text is reported as empty. */
export async function readSuppliedInputs(given: {
  readonly certPem?: pulumi.Input<string>;
  readonly privateKeyPem?: pulumi.Input<string>;
}): Promise<Supplied> {
  const text = async (input?: pulumi.Input<string>): Promise<string | undefined> =>
    input === undefined
      ? undefined
      : peek(pulumi.output(input).apply((pem) => (typeof pem === "string" ? pem : ABSENT)));
  const [certPem, privateKeyPem] = await Promise.all([text(given.certPem), text(given.privateKeyPem)]);
  return readSupplied({ certPem, privateKeyPem }, new Date());
}

/** A bundle in its normal form. It is public, also when it arrives as a secret. */
export function checkedBundle(subject: string, path: string, pem: pulumi.Input<string>): pulumi.Output<string> {
  const normalise = (text: string | undefined): string => {
    try {
      const certificates = readCertificates(text ?? ABSENT);
      const expired = certificates.flatMap((certificate) => {
        const fault = validityFault(certificate, new Date());
        return fault ? [{ path, message: `"${certificate.subject}" ${fault}` }] : [];
      });
      refuse(subject, expired);
      return bundleOf(certificates);
    } catch (error) {
      throw error instanceof PemError ? new InputError(subject, [{ path, message: error.message }]) : error;
    }
  };
  return pulumi.unsecret(pulumi.output(pem).apply(normalise));
}
