/** Args that several components share. Those that are not typed as Inputs decide which resources exist. */
import type * as pulumi from "@pulumi/pulumi";

/**
 * One root. With no fields it is generated, with a P-256 key. No root's key enters the cluster.
 *
 * @see docs/certificates.md
 */
export interface AuthorityArgs {
  /**
   * A root of your own, as PEM text. Without `privateKeyPem` it is trusted, and can be the signer only if something
   * else signs with it: for certificates that you supply, or through an issuer named in `certManager`. Default: a
   * generated root.
   */
  readonly certPem?: pulumi.Input<string>;
  /**
   * The key of `certPem`, as PKCS#8, SEC1 or PKCS#1 and not encrypted. It is kept as a secret and never enters the
   * cluster.
   */
  readonly privateKeyPem?: pulumi.Input<string>;
  /** The lifetime of a generated root. It is fixed once the root is issued. Default: 87600, ten years. */
  readonly validityHours?: pulumi.Input<number>;
  /**
   * The root leaves the bundle once that is safe, and a generated one's key is deleted. It needs `rotation.automatic`,
   * and cannot be set on the signer. A `CertificateAuthorities` keeps the root, for the meshes that still need it.
   * Default: false.
   */
  readonly retire?: boolean;
}

/**
 * A set of roots, one of which signs. To rotate: add a root, make it the signer, remove the old one.
 *
 * @see docs/rotation.md
 */
export interface AuthoritySetArgs {
  /**
   * The roots, by a name of your choice in lower-case letters, digits and hyphens. A name stays with its first
   * certificate. Default: one generated root called `initial`.
   */
  readonly authorities?: Record<string, AuthorityArgs>;
  /** The name of the root that signs. Required with more than one root. Default: the only root. */
  readonly signer?: string;
  /**
   * The override for a leaked or expired root: the SHA-256 fingerprints of roots to drop at once, although whatever
   * still relies on them will fail. A refused step prints the fingerprint.
   */
  readonly abandon?: pulumi.Input<pulumi.Input<string>[]>;
}

/**
 * A serving certificate of your own, and its key. You renew it, so it excludes `certManager`.
 *
 * @see docs/certificates.md
 */
export interface KeyPairArgs {
  /**
   * The certificate as PEM text, with any intermediates after it. It must be under the signer of `webhookAuthorities`,
   * and have the DNS SAN `<service>.<namespace>.svc`.
   */
  readonly certPem: pulumi.Input<string>;
  /** The key of `certPem`, as PKCS#8, SEC1 or PKCS#1 and not encrypted. It is kept as a secret. */
  readonly privateKeyPem: pulumi.Input<string>;
}

/**
 * The identity issuer, which signs the proxies' certificates: generated with these lifetimes, or supplied.
 *
 * @see docs/certificates.md
 */
export interface IssuerArgs {
  /**
   * How long the certificate lasts. One that would outlive its root is cut short, with a warning. Default: 8760, one
   * year.
   */
  readonly validityHours?: pulumi.Input<number>;
  /**
   * An update reissues the certificate once less than this is left. It must be below `validityHours`, and at least the
   * 24 hours that a proxy's certificate lasts. Default: 2160, or a third of a shorter validity, but at least 24.
   */
  readonly earlyRenewalHours?: pulumi.Input<number>;
  /**
   * An issuer of your own as PEM text, with any intermediates after it: a P-256 CA under the signer of `trustAnchors`.
   * You renew it, or an `IssuerRequest` does. It excludes the two lifetimes and `certManager`. Default: a generated
   * issuer.
   */
  readonly certPem?: pulumi.Input<string>;
  /** The key of `certPem`, and required with it. It is kept as a secret. */
  readonly privateKeyPem?: pulumi.Input<string>;
  /**
   * While the signer has no key, keeps the issuer that the cluster holds, which nothing renews. It has no effect once
   * the signer has a key. It excludes `certPem` and `certManager`. Default: false.
   *
   * @see docs/adoption.md
   */
  readonly fromCluster?: boolean;
}

/** The lifetimes of generated serving certificates. Their keys are P-256, stored as PKCS#8. */
export interface LifetimeArgs {
  /**
   * How long each certificate lasts. One that would outlive its root is cut short, with a warning. Default: 8760, one
   * year.
   */
  readonly validityHours?: pulumi.Input<number>;
  /**
   * An update reissues a certificate once less than this is left. It must be below `validityHours`. Default: 2160, or a
   * third of a shorter validity, but at least 24 if that is over a day.
   */
  readonly earlyRenewalHours?: pulumi.Input<number>;
}

/** The webhooks' serving certificates: generated with these lifetimes, except for those supplied. */
export interface ServingCertificatesArgs extends LifetimeArgs {
  /** Your own certificate for the Service `linkerd-proxy-injector`. Default: generated. */
  readonly proxyInjector?: KeyPairArgs;
  /** Your own certificate for the Service `linkerd-sp-validator`. Default: generated. */
  readonly spValidator?: KeyPairArgs;
  /** Your own certificate for the Service `linkerd-policy-validator`, from Linkerd 2.11. Default: generated. */
  readonly policyValidator?: KeyPairArgs;
}

/** One of cert-manager's issuers. */
export interface IssuerRefArgs {
  /** The issuer's name. If this stack makes the issuer, also name that resource in `dependsOn`. */
  readonly name: pulumi.Input<string>;
  /**
   * `Issuer`, `ClusterIssuer` or an external issuer's kind. An `Issuer` must be in Linkerd's namespace, and for viz's
   * certificates in viz's too. Default: `Issuer`.
   */
  readonly kind?: pulumi.Input<string>;
  /** The API group. An external issuer has its own, such as `awspca.cert-manager.io`. Default: `cert-manager.io`. */
  readonly group?: pulumi.Input<string>;
}

/**
 * Renewal by cert-manager, which must be installed already. For a set of roots with no issuer of yours, it signs with
 * an intermediate CA that is put into the cluster.
 *
 * @see docs/certificates.md
 */
export interface CertManagerArgs {
  /** Hands the issuer and the serving certificates to cert-manager. Default: whether an issuer is named. */
  readonly enabled?: boolean;
  /**
   * Signs the identity issuer, under the signer of `trustAnchors`, which must be supplied and then needs no key.
   * Default: an intermediate that the mesh makes.
   */
  readonly issuerRef?: IssuerRefArgs;
  /**
   * Signs the serving certificates, under the signer of `webhookAuthorities`, which must be supplied and then needs no
   * key. Default: an intermediate that the mesh makes.
   */
  readonly webhookIssuerRef?: IssuerRefArgs;
  /** How long an update waits for each certificate, from 1 to 86400. Default: 300. */
  readonly timeoutSeconds?: pulumi.Input<number>;
}

/**
 * Another cluster on the same trust anchors. It is only read. Give a kubeconfig, a context or both.
 *
 * @see docs/rotation.md
 */
export interface PeerArgs {
  /** A kubeconfig's path or text. It is kept as a secret. Default: the files that kubectl would use. */
  readonly kubeconfig?: pulumi.Input<string>;
  /** The context in that kubeconfig. Required without `kubeconfig`. Default: the kubeconfig's current one. */
  readonly context?: pulumi.Input<string>;
  /** Linkerd's namespace there. Default: the same as here. */
  readonly namespace?: pulumi.Input<string>;
}

/**
 * How roots are rotated. In an export to Git, `automatic` and `peers` need `observe`.
 *
 * @see docs/rotation.md
 */
export interface RotationArgs {
  /** Each update takes the next safe step towards `signer` and `retire`, or none, instead of being refused. Default: false. */
  readonly automatic?: boolean;
  /**
   * The other clusters that each step of the trust anchors must be safe for, by a name of your choice. Every cluster
   * must list every other. An entry that leads to this cluster is skipped, so all can share one list.
   */
  readonly peers?: Record<string, PeerArgs>;
  /** Only in an export: the cluster that Flux applies it to, against which each step is checked. It is only read. */
  readonly observe?: ObservedClusterArgs;
  /**
   * In an export without `observe`: the steps that you have checked yourself, by the names that their refusals print.
   * Default: none.
   */
  readonly confirm?: pulumi.Input<pulumi.Input<string>[]>;
}

/**
 * The cluster that an export reads. Give a kubeconfig, a context or both.
 *
 * @see docs/flux.md
 */
export interface ObservedClusterArgs {
  /** A kubeconfig's path or text. It is kept as a secret. Default: the files that kubectl would use. */
  readonly kubeconfig?: pulumi.Input<string>;
  /** The context in that kubeconfig. Required without `kubeconfig`. Default: the kubeconfig's current one. */
  readonly context?: pulumi.Input<string>;
}

/** Which Linkerd a component serves. */
export interface LinkerdArgs {
  /** Linkerd's namespace. It cannot change while Linkerd runs. Default: `linkerd`. */
  readonly namespace?: pulumi.Input<string>;
  /**
   * A milestone from `"2.8"` to `"2.20"`, or a release such as `stable-2.14.10`, `edge-26.8.3` or `enterprise-2.18.2`.
   * Charts are installed from 2.14 on. Quote a milestone in YAML, which reads `2.20` as `2.2`. Default: `"2.20"`.
   */
  readonly linkerdVersion?: pulumi.Input<string>;
  /** Takes over objects that exist already. Without it they are reported before anything changes. Default: false. */
  readonly adopt?: boolean;
}

/** What the components that issue certificates share. */
export interface IssuingArgs extends LinkerdArgs, ProtectionArgs {
  /** Hands renewal to cert-manager, with your issuer or the mesh's. Default: off, so `pulumi up` renews. */
  readonly certManager?: CertManagerArgs;
  /**
   * How long a pod may take to see a changed Secret or ConfigMap, from 0 to 86400. Rotation steps wait this long.
   * Default: 180.
   */
  readonly propagationSeconds?: pulumi.Input<number>;
  /**
   * Whether updates take a rotation's steps by themselves, and which other clusters must be ready. Default: by hand,
   * with no peers.
   */
  readonly rotation?: RotationArgs;
}

/** For a component that holds keys or servers. */
export interface ProtectionArgs {
  /**
   * Makes Pulumi refuse to delete the component, under `destroy` or when a program no longer has it. To uninstall, first
   * run one update with false. Default: true.
   *
   * @see docs/changing.md
   */
  readonly deletionProtection?: boolean;
}

/**
 * Where every image of Linkerd's charts comes from, those of injected proxies included.
 *
 * @see docs/control-plane.md
 */
export interface ImagesArgs {
  /**
   * A host and a path, such as `registry.example.com/mirror`. Each image keeps the last part of its name, as in
   * `registry.example.com/mirror/proxy`. Default: the charts' own registries.
   */
  readonly registry?: pulumi.Input<string>;
  /**
   * The names of pull Secrets that you make in Linkerd's namespace and in each extension's. A meshed pod pulls its proxy
   * with its own pull Secrets. Default: none.
   */
  readonly pullSecrets?: pulumi.Input<pulumi.Input<string>[]>;
}
