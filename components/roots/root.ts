/** One root of a set: generated or supplied, and in both cases pinned to its name. */
import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import * as tls from "@pulumi/tls";
import type { RootSettings } from "../../core/args/defaults";
import { NAMING_ARGS } from "../../core/linkerd/names";
import { ROOT_VALIDITY_HOURS } from "../../core/pki/lifetimes";
import { readPrivateKey } from "../../core/pki/pem";
import { rootProblems } from "../../core/pki/supplied";
import { readCertificates } from "../../core/pki/x509";
import { certificatesIn } from "../../core/rotation/live";
import type { RootReading } from "../../guards/declarations";
import { created, peek, readSuppliedInputs } from "../scope/inputs";
import type { Scope } from "../scope/scope";

export interface DeclaredRoot {
  readonly name: string;
  readonly generated: boolean;
  /** The lifetime to count on while the certificate is unknown. */
  readonly validityHours: number;
  /** For the guards: it does not wait for their verdict. */
  readonly reading: Promise<RootReading>;
  readonly certPem: pulumi.Output<string>;
  readonly privateKeyPem?: pulumi.Output<string>;
}

type AuthorityArgs = RootSettings<pulumi.Input<string>>["authorities"][string];

export interface Site {
  readonly scope: Scope;
  readonly parent: pulumi.Resource;
  readonly prefix: string;
  readonly commonName: string;
  /** The option `protect` holds only for the signer, since a rotation ends by deleting the other root. */
  readonly protect?: false;
}

export const P256 = { algorithm: "ECDSA", ecdsaCurve: "P256" } as const;

export function declareRoot(site: Site, name: string, args: AuthorityArgs): DeclaredRoot {
  const root = args.certPem === undefined ? generate(site, name, args) : supply(site, name, args);
  return {
    ...root,
    name,
    generated: args.certPem === undefined,
    validityHours: args.validityHours ?? ROOT_VALIDITY_HOURS,
  };
}

type Source = Pick<DeclaredRoot, "certPem" | "privateKeyPem" | "reading">;

/**
 * The first certificate that was ever given under this name. The TLS provider reissues an expired root by itself, and
 * `protect` would also block `destroy` and the last step of a rotation, so the root that counts is this copy.
 */
function pin(
  { scope, parent, prefix, protect }: Site,
  root: string,
  certPem: pulumi.Input<string>,
): pulumi.Output<string> {
  const name = `${prefix}-${root}-pin`;
  const opts = { ...scope.irreplaceable(parent), protect, ignoreChanges: ["keepers"] };
  return created(scope.gate, name, new RandomId(name, { byteLength: 1, keepers: { certPem } }, opts).keepers).apply(
    (kept) => kept.certPem!,
  );
}

function generate(site: Site, name: string, { validityHours }: AuthorityArgs): Source {
  const { scope, parent, prefix, commonName, protect } = site;
  // No later edit or default may replace any part of a root.
  const opts = { ...scope.irreplaceable(parent), protect, ignoreChanges: ["*"] };
  const unique = new RandomId(`${prefix}-${name}-subject`, { byteLength: 8 }, opts);
  const key = new tls.PrivateKey(`${prefix}-${name}-key`, P256, opts);
  const issued = new tls.SelfSignedCert(
    `${prefix}-${name}-cert`,
    {
      privateKeyPem: key.privateKeyPemPkcs8,
      subject: { commonName: scope.marks.steadyFrom(NAMING_ARGS, commonName), organizationalUnit: unique.hex },
      isCaCertificate: true,
      allowedUses: ["cert_signing", "crl_signing"],
      validityPeriodHours: scope.marks.steadyFrom(
        [`authorities.${name}.validityHours`],
        validityHours ?? ROOT_VALIDITY_HOURS,
      ),
      earlyRenewalHours: 0,
    },
    // The provider's own timer replaces this one, and the pin makes that harmless.
    { ...opts, hooks: undefined },
  );
  const pinned = pin(
    site,
    name,
    created(scope.gate, `${prefix}-${name}-cert`, issued.certPem).apply((pem) => readCertificates(pem)[0].pem),
  );

  const reading = Promise.all([peek(pinned), peek(key.privateKeyPemPkcs8)]).then(([pem, keyPem]) => ({
    name,
    certificate: certificatesIn(pem)[0],
    generated: { keyPem, validityHours },
  }));
  return { reading, certPem: scope.gate.after(pinned), privateKeyPem: pulumi.secret(key.privateKeyPemPkcs8) };
}

function supply(site: Site, name: string, args: AuthorityArgs): Source {
  const { scope } = site;
  const read = readSuppliedInputs(args).then(({ certificates, problems }) => ({
    certificate: certificates?.[0],
    problems: [...problems, ...(certificates ? rootProblems(certificates) : [])],
  }));
  const isNew = scope.history.then(({ all }) => !all.some((one) => one.name.endsWith(`-${name}-pin`)));
  // A new or faulty root waits for the gate, so that a refused one does not take the name.
  const waits = Promise.all([read, isNew]).then(([{ problems }, fresh]) => fresh || problems.length > 0);
  const sound = pulumi.output(waits.then((isWaiting) => (isWaiting ? scope.gate.after("") : undefined)));
  const certPem = pulumi.unsecret(pulumi.all([args.certPem!, sound]).apply(([pem]) => readCertificates(pem)[0].pem));
  const pinned = pin(site, name, certPem);

  const reading = read.then(async ({ certificate, problems }) => {
    const before = !(await waits) && certificate ? await peek(pinned) : undefined;
    return { name, certificate, supplied: { problems, pinned: certificatesIn(before)[0] } };
  });
  return {
    reading,
    certPem: scope.gate.after(certPem),
    privateKeyPem: args.privateKeyPem === undefined ? undefined : suppliedKey(scope, args.privateKeyPem),
  };
}

/** A supplied key as a PKCS#8 secret, once the checks have passed. */
export function suppliedKey(scope: Scope, pem: pulumi.Input<string>): pulumi.Output<string> {
  return pulumi.secret(scope.gate.after(pem).apply((text) => readPrivateKey(text).pkcs8Pem));
}
