/** One root of a set: generated or supplied, and in both cases pinned to its name. */
import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import * as tls from "@pulumi/tls";
import type { RootSettings } from "../../core/args/defaults";
import { hoursBetween, ROOT_VALIDITY_HOURS } from "../../core/pki/lifetimes";
import { readPrivateKey } from "../../core/pki/pem";
import { rootProblems } from "../../core/pki/supplied";
import { type Certificate, readCertificates } from "../../core/pki/x509";
import { type Problem, under, when } from "../../core/problems";
import type { Root } from "../../core/rotation/step";
import { rfc3339 } from "../../core/time";
import { created, peek, readSuppliedInputs } from "../scope/inputs";
import type { Scope } from "../scope/scope";

export interface DeclaredRoot {
  readonly name: string;
  readonly generated: boolean;
  /** The lifetime to count on while the certificate is unknown. */
  readonly validityHours: number;
  /** For checks: it does not wait for the scope's gate. */
  readonly checked: Promise<Root & { problems: Problem[] }>;
  readonly certPem: pulumi.Output<string>;
  readonly privateKeyPem?: pulumi.Output<string>;
}

type AuthorityArgs = RootSettings<pulumi.Input<string>>["authorities"][string];

export interface Site {
  readonly scope: Scope;
  readonly parent: pulumi.Resource;
  readonly prefix: string;
  readonly commonName: string;
}

export const P256 = { algorithm: "ECDSA", ecdsaCurve: "P256" } as const;

/** The args that go into certificates' names. */
export const NAMING_ARGS = ["namespace", "trustDomain", "commonName"];

const ROTATE = "A root never changes under its name. Put it back, and rotate: add the new root under a new name.";

const REPLACE_EXPIRED = "The old one has expired. In one update, remove this name and give the new root another.";

export function declareRoot(site: Site, name: string, args: AuthorityArgs): DeclaredRoot {
  const root = args.certPem === undefined ? generate(site, name, args) : supply(site, name, args);
  return {
    ...root,
    name,
    generated: args.certPem === undefined,
    validityHours: args.validityHours ?? ROOT_VALIDITY_HOURS,
    checked: root.checked.then(({ certificate, problems }) => ({
      name,
      certificate,
      problems: under(`authorities.${name}`, problems),
    })),
  };
}

type Source = Pick<DeclaredRoot, "certPem" | "privateKeyPem"> & {
  readonly checked: Promise<{ certificate?: Certificate; problems: Problem[] }>;
};

/**
 * The first certificate that was ever given under this name. The TLS provider reissues an expired root by itself, and
 * `protect` would also block `destroy` and the last step of a rotation, so the root that counts is this copy.
 */
function pin({ scope, parent, prefix }: Site, root: string, certPem: pulumi.Input<string>): pulumi.Output<string> {
  const name = `${prefix}-${root}-pin`;
  const opts = { ...scope.irreplaceable(parent), ignoreChanges: ["keepers"] };
  return created(name, new RandomId(name, { byteLength: 1, keepers: { certPem } }, opts).keepers).apply(
    (kept) => kept.certPem!,
  );
}

function generate(site: Site, name: string, { validityHours }: AuthorityArgs): Source {
  const { scope, parent, prefix, commonName } = site;
  // No later edit or default may replace any part of a root.
  const opts = { ...scope.irreplaceable(parent), ignoreChanges: ["*"] };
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
    created(`${prefix}-${name}-cert`, issued.certPem).apply((pem) => readCertificates(pem)[0].pem),
  );

  const checked = Promise.all([peek(pinned), peek(key.privateKeyPemPkcs8)]).then(([pem, keyPem]) => {
    if (pem === undefined) return { problems: [] };
    const [certificate] = readCertificates(pem);
    const { notBefore, notAfter, fingerprint } = certificate;
    const actualHours = Math.round(hoursBetween(notBefore, notAfter));
    const problems = [
      ...when(
        !keyPem || !certificate.matchesKey(readPrivateKey(keyPem).key),
        "",
        `no longer has its key in the state. Restore the state, or replace it with a root of another name and list ${fingerprint} in abandon.`,
      ),
      ...when(
        validityHours !== undefined && validityHours !== actualHours,
        "validityHours",
        `${validityHours} would replace the root, which was issued for ${actualHours}. ${ROTATE}`,
      ),
      ...when(
        new Date() > notAfter,
        "",
        `expired on ${rfc3339(notAfter)}. Replace it with a root of another name, and list ${fingerprint} in abandon.`,
      ),
    ];
    return { certificate, problems };
  });
  return { checked, certPem: scope.after(pinned), privateKeyPem: pulumi.secret(key.privateKeyPemPkcs8) };
}

function supply(site: Site, name: string, args: AuthorityArgs): Source {
  const { scope } = site;
  const read = readSuppliedInputs(args).then(({ certificates, problems }) => ({
    certificate: certificates?.[0],
    problems: [...problems, ...(certificates ? rootProblems(certificates) : [])],
  }));
  const isNew = scope.history.then(
    ({ all, isUnread }) => !isUnread && !all.some((one) => one.name.endsWith(`-${name}-pin`)),
  );
  // A new or faulty root waits for the gate, so that a refused one does not take the name.
  const waits = Promise.all([read, isNew]).then(([{ problems }, fresh]) => fresh || problems.length > 0);
  const sound = pulumi.output(waits.then((isWaiting) => (isWaiting ? scope.after("") : undefined)));
  const certPem = pulumi.unsecret(pulumi.all([args.certPem!, sound]).apply(([pem]) => readCertificates(pem)[0].pem));
  const pinned = pin(site, name, certPem);

  const checked = read.then(async ({ certificate, problems }) => {
    const before = !(await waits) && certificate && (await peek(pinned));
    const old = before && before !== certificate.pem ? readCertificates(before)[0] : undefined;
    const fix = old && new Date() > old.notAfter ? REPLACE_EXPIRED : ROTATE;
    return {
      certificate,
      problems: [...problems, ...when(old, "certPem", `is another certificate than before. ${fix}`)],
    };
  });
  return {
    checked,
    certPem: scope.after(certPem),
    privateKeyPem: args.privateKeyPem === undefined ? undefined : suppliedKey(scope, args.privateKeyPem),
  };
}

/** A supplied key as a PKCS#8 secret, once the checks have passed. */
export function suppliedKey(scope: Scope, pem: pulumi.Input<string>): pulumi.Output<string> {
  return pulumi.secret(scope.after(pem).apply((text) => readPrivateKey(text).pkcs8Pem));
}
