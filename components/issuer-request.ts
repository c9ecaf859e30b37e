import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { issuerName, NAMING_ARGS } from "../core/linkerd/names";
import { commonNameOf } from "../core/pki/cert-manager";
import { readPrivateKey } from "../core/pki/pem";
import { sha256 } from "../core/pki/x509";
import { HOUR, later, rfc3339 } from "../core/time";
import type { ProtectionArgs } from "./args";
import { P256 } from "./roots/root";
import { type MeshSettings, parseArgs } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import { created } from "./scope/inputs";
import { keepRecord, lastRecord } from "./scope/record";
import type { Scope } from "./scope/scope";

/** The args of `IssuerRequest`. */
export interface IssuerRequestArgs extends ProtectionArgs {
  /** Linkerd's namespace, for the issuer's name. Default: `linkerd`. */
  readonly namespace?: pulumi.Input<string>;
  /** The domain of the mesh's identities, for the issuer's name. Default: `cluster.local`. */
  readonly trustDomain?: pulumi.Input<string>;
  /** How long your CA makes the certificate last. A change renews at once. Default: 8760, one year. */
  readonly validityHours?: pulumi.Input<number>;
  /**
   * An update renews once less than this is left. It must be below `validityHours`, and at least 24. Default: 2160, or
   * a third of a shorter validity, but at least 24.
   */
  readonly earlyRenewalHours?: pulumi.Input<number>;
}

/**
 * A key and a request for the identity issuer, for a CA that Pulumi drives. Both are new in the first update from
 * `renewsAt` on.
 *
 * @see docs/certificates.md
 */
export class IssuerRequest extends pulumi.ComponentResource {
  /** The certificate signing request as PEM text, for your CA. */
  readonly csrPem: pulumi.Output<string>;
  /** The P-256 key as PKCS#8, for the mesh's `issuer.privateKeyPem`. A secret. */
  readonly privateKeyPem: pulumi.Output<string>;
  /** The request's common name, for a CA that wants it again. */
  readonly commonName: pulumi.Output<string>;
  /** The lifetime to ask the CA for. */
  readonly validityHours: pulumi.Output<number>;
  /** The first update from this time on renews. In RFC 3339. */
  readonly renewsAt: pulumi.Output<string>;

  constructor(name: string, args: IssuerRequestArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const parsed = parseArgs("IssuerRequest", name, args);
    super("linkerd:index:IssuerRequest", name, parsed.inputs, opts);
    const made = assemble(this, parsed, opts, (scope, settings) => declareRequest(scope, this, name, settings));
    this.csrPem = made.output("csrPem");
    this.privateKeyPem = made.output("privateKeyPem");
    this.commonName = made.output("commonName");
    this.validityHours = made.output("validityHours");
    this.renewsAt = made.output("renewsAt");
    this.registerOutputs(made.toSave("privateKeyPem"));
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

type Outputs = Pick<IssuerRequest, "csrPem" | "privateKeyPem" | "commonName" | "validityHours" | "renewsAt">;

function declareRequest(scope: Scope, parent: IssuerRequest, name: string, settings: MeshSettings): Outputs {
  const { marks, gate, run } = scope;
  const { validityHours, earlyRenewalHours } = settings.issuer;
  const dnsName = issuerName(settings.namespace, settings.trustDomain);
  const dueAfter = (made: string): Date => later(new Date(made), (validityHours - earlyRenewalHours) * HOUR);

  const terms = `${dnsName} for ${validityHours} hours`;
  const stillGood = lastRecord(scope, `${name}-clock`).then((last) =>
    last.terms === terms && new Date() < dueAfter(last.made!) ? last.made : undefined,
  );
  // A renewal replaces these resources, which the option `protect` would forbid.
  const opts = { parent, protect: false };
  const keepers = {
    made: stillGood.then((made) => made ?? rfc3339(new Date())),
    terms: marks.steadyFrom([...NAMING_ARGS, "validityHours"], terms),
  };
  const clock = keepRecord(`${name}-clock`, keepers, { parent }, 8);
  const key = new tls.PrivateKey(`${name}-key`, P256, { ...opts, replacementTrigger: clock.hex });
  const request = new tls.CertRequest(
    `${name}-request`,
    {
      privateKeyPem: key.privateKeyPemPkcs8,
      subject: { commonName: marks.steadyFrom(NAMING_ARGS, commonNameOf(dnsName)) },
      dnsNames: [marks.steadyFrom(NAMING_ARGS, dnsName)],
    },
    opts,
  );

  const due = created(gate, `${name}-clock`, clock.keepers).apply(({ made }) => dueAfter(made!));
  const privateKeyPem = created(gate, `${name}-key`, key.privateKeyPemPkcs8).apply((pem) =>
    due.apply(
      (renewsAt) => (
        run.renewals.set(sha256(readPrivateKey(pem).pkcs8Pem), { name, renewsAt, earlyRenewalHours }),
        pem
      ),
    ),
  );
  return {
    csrPem: created(gate, `${name}-request`, request.certRequestPem),
    privateKeyPem: pulumi.secret(privateKeyPem),
    commonName: marks.output(NAMING_ARGS, commonNameOf(dnsName)),
    validityHours: marks.output(["validityHours"], validityHours),
    renewsAt: marks.output(["validityHours", "earlyRenewalHours"], due.apply(rfc3339)),
  };
}
