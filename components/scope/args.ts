/** The edge, where a component's args become settings. */
import * as pulumi from "@pulumi/pulumi";
import type { RootSettings, Settings } from "../../core/args/defaults";
import { GRAMMARS } from "../../core/args/schemas";
import { structureProblems } from "../../core/args/structure";
import { isDeferred, problemsOf } from "../../core/args/validate";
import { isRecord } from "../../core/kubernetes/manifest";
import { readPrivateKey, tryPem } from "../../core/pki/pem";
import { bundleOf, readCertificates } from "../../core/pki/x509";
import { refuse } from "../../core/problems";

/** The settings of a component whose args are `Mesh`'s, or part of them. */
export type MeshSettings = Settings<pulumi.Input<string>>;

type Grammars = typeof GRAMMARS;
type SettingsOf<Kind extends keyof Grammars> = Kind extends "CertificateAuthorities"
  ? RootSettings<pulumi.Input<string>> & { commonName: string }
  : Kind extends "NamespaceExemption"
    ? ReturnType<Grammars[Kind]["settingsOf"]>
    : MeshSettings;

const handedDown = new WeakSet<object>();

/** Marks settings that a component gives to one of its parts, which then takes them as they are. */
export function handDown<T extends object>(settings: T): T {
  handedDown.add(settings);
  return settings;
}

/** Refuses bad args. `subject` names the component in messages, and `inputs` are the args as the state may hold them. */
export function parseArgs<Kind extends keyof Grammars>(
  kind: Kind,
  name: string,
  args: object = {},
): { subject: string; inputs: pulumi.Inputs; settings: SettingsOf<Kind> } {
  const subject = `${kind} "${name}"`;
  const { schema, settingsOf } = GRAMMARS[kind];
  if (!handedDown.has(args)) {
    refuse(subject, structureProblems(args));
    refuse(subject, problemsOf(schema, args));
  }
  const own = Object.fromEntries(Object.entries(args).filter(([key]) => key in schema.shape));
  const settings = (handedDown.has(args) ? args : settingsOf(args as never)) as SettingsOf<Kind>;
  return { subject, inputs: concealed(own) as pulumi.Inputs, settings };
}

/** Every PEM field becomes a secret: a key may be given as a plain string, or in the wrong field. */
function concealed(value: unknown, field = ""): unknown {
  if (field.endsWith("Pem") && value !== undefined) return pulumi.secret(value).apply((pem) => tidied(field, pem));
  if (!isRecord(value) || isDeferred(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, concealed(item, key)]));
}

/** The normal form, so that pasting a PEM another way is no diff. Faulty text is for the checks to report. */
function tidied(field: string, pem: unknown): unknown {
  if (typeof pem !== "string") return pem;
  const tidy = (): string =>
    field === "privateKeyPem" ? readPrivateKey(pem).pkcs8Pem : bundleOf(readCertificates(pem));
  return tryPem(tidy).value ?? pem;
}
