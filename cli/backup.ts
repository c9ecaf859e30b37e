/** `meshwright backup`: a stack's trust anchors with their keys, as the arg that supplies them. */
import { writeFileSync } from "node:fs";
import { readPrivateKey } from "../core/pki/pem";
import { count, quote } from "../core/problems";
import { certificatesIn } from "../core/rotation/live";
import { revealed } from "../core/secrets";
import { chainOf } from "../core/pki/x509";
import { fromBase64 } from "../core/kubernetes/manifest";
import { valueAt } from "../core/overlay/paths";
import { ISSUER_SECRET, TLS_LAYOUT } from "../core/linkerd/names";
import { IDENTITY_INTERMEDIATE } from "../core/pki/cert-manager";
import type { StateResource } from "./meshes";
import { EXIT, print, Stop } from "./output";
import { DrivenStack } from "./stack";

export interface BackupFlags {
  readonly stack: string;
  readonly cwd: string;
  readonly out: string;
  readonly component?: string;
}

const nameOf = ({ urn }: StateResource): string => urn.split("::").slice(3).join("::");

export async function backup({ stack, cwd, out, component }: BackupFlags): Promise<number> {
  const resources = await (await DrivenStack.open(stack, cwd, [])).resources();
  const sets = resources
    .filter(
      ({ type, urn }) => type === "linkerd:index:CertificateAuthorities" && !urn.includes(":WebhookCertificates$"),
    )
    .map((set) => ({ set, name: nameOf(set).replace(/(-identity)?-anchors$/, "") }));
  const chosen = sets.filter(({ name }) => name === (component ?? name));
  if (chosen.length !== 1) {
    const fix =
      sets.length > 0
        ? `Name one with --component: ${sets.map(({ name }) => name).join(", ")}.`
        : "Run `pulumi up` first.";
    throw new Stop(`The stack has ${count(chosen.length, "set")} of trust anchors to choose from. ${fix}`);
  }
  const roots = rootsOf(chosen[0]!.set, resources);
  const keys = Object.entries(roots.authorities).flatMap(([name, { privateKeyPem }]) => (privateKeyPem ? [name] : []));
  if (keys.length === 0)
    throw new Stop("The stack has generated none of these roots, so their keys are wherever you keep them.");
  try {
    writeFileSync(out, `${JSON.stringify(roots, undefined, 2)}\n`, { mode: 0o600, flag: "wx" });
  } catch (error) {
    throw new Stop(
      `${quote(out)} cannot be written: ${(error as Error).message}. Name a new file in a folder that exists.`,
    );
  }
  print(`Wrote ${out}, with the key of ${keys.join(", ")} in clear. Move it into your store of secrets.`);
  return EXIT.well;
}

interface Roots {
  readonly authorities: Record<string, { certPem: string; privateKeyPem?: string }>;
  readonly signer?: string;
}

function rootsOf(set: StateResource, resources: readonly StateResource[]): Roots {
  const outputs = (all: readonly StateResource[], ...path: string[]): string[] =>
    all.flatMap((one) => (valueAt(revealed(one.outputs), ...path) as string | undefined) ?? []);
  const children = resources.filter(({ parent }) => parent === set.urn);
  const keys = outputs(children, "privateKeyPemPkcs8");
  const roots = children.flatMap((pin) =>
    certificatesIn(outputs([pin], "keepers", "certPem")[0]).map((root) => ({
      name: nameOf(pin).slice(nameOf(set).length + 1, -"-pin".length),
      root,
    })),
  );
  const secrets = resources.filter(
    (one) =>
      one.parent === set.parent &&
      [ISSUER_SECRET, IDENTITY_INTERMEDIATE].includes(outputs([one], "metadata", "name")[0]!),
  );
  const issued = outputs(secrets, "data", TLS_LAYOUT.certificate).map((text) => certificatesIn(fromBase64(text)));
  const signing = roots.find(({ root }) => issued.some((chain) => chainOf(chain, [root])))?.name;
  const entries = roots.map(({ name, root }) => [
    name,
    { certPem: root.pem, privateKeyPem: keys.find((pem) => root.matchesKey(readPrivateKey(pem).key)) },
  ]);
  return {
    authorities: Object.fromEntries(entries),
    signer: signing ?? (revealed(set.inputs?.signer) as string | undefined),
  };
}
