/** Where an installation keeps its issuer and the copies of its trust anchors. */
import * as names from "../../core/linkerd/names";
import type { Install } from "../stack/install";
import type { StackObject } from "../stack/objects";
import { at, textAt, UNKNOWN } from "../stack/unknown";
import { isRoot } from "./planned";
import * as slots from "./slots";

export interface Identity {
  readonly secret?: StackObject;
  readonly certificate?: slots.CertificateSlot;
  readonly key?: slots.KeySlot;
  readonly issuer?: slots.Held;
  /** What the mesh trusts. */
  readonly trustRoots?: slots.CertificateSlot;
  /** What `linkerd check` reads under the scheme `linkerd.io/tls`, and the chart hashes under either. */
  readonly inValues?: slots.CertificateSlot;
  /** What `linkerd check` reads under the scheme `kubernetes.io/tls`. */
  readonly inSecret?: slots.CertificateSlot;
  /** Whichever of `trustRoots`, `inValues` and `inSecret` the stack has. */
  readonly bundles: readonly slots.CertificateSlot[];
  /** The certificates in them, each once. */
  readonly anchors: readonly slots.Held[];
}

const VALUES_KEY = "identityTrustAnchorsPEM";

export function identityOf(install: Install): Identity {
  const { linkerdConfig, values } = install;
  const { now } = install.view;
  const secret = install.find("Secret", names.ISSUER_SECRET);
  const roots = install.find("ConfigMap", names.TRUST_ROOTS_CONFIG_MAP);
  const layout = layoutOf(install, secret);
  const isExternal = layout === names.TLS_LAYOUT;

  const certificate = secret && slots.dataSlot(install, secret, layout.certificate, slots.CERTIFICATES);
  const key = secret && slots.dataSlot(install, secret, layout.key, slots.PRIVATE_KEY);
  const trustRoots = roots && slots.dataSlot(install, roots, names.TRUST_ROOTS_KEY, slots.CERTIFICATES);
  const inSecret = secret && isExternal ? slots.dataSlot(install, secret, names.CA_KEY, slots.CERTIFICATES) : undefined;
  const text = at(values, VALUES_KEY) || undefined;
  const inValues =
    linkerdConfig && values && (text || !isExternal)
      ? slots.slot(install, linkerdConfig, VALUES_KEY, text, slots.CERTIFICATES)
      : undefined;

  const bundles = [trustRoots, inValues, inSecret].filter((bundle) => bundle !== undefined);
  const issuer = certificate && slots.leafOf(certificate, now, ({ subject }) => subject.includes("CN=identity."));
  const plannedRoots = bundles.flatMap((bundle) => {
    // A resource that carries every certificate does not tell which roots are anchors, except for the issuer's own.
    const isOwn = !bundle.shared && bundle !== inValues;
    const above = slots.signersOf(bundle, issuer, now).filter(({ resource }) => isRoot(resource!));
    return bundle.sources ? [...above, ...(isOwn ? slots.rootsIn(bundle, now) : [])] : [];
  });
  const all = [...bundles.flatMap(slots.certificatesIn), ...plannedRoots];
  const anchors = all.filter((held, index) => all.findIndex((other) => slots.isSame(held, other)) === index);
  return { secret, certificate, key, issuer, trustRoots, inValues, inSecret, bundles, anchors };
}

/** By the scheme in the chart's values; without those, by the keys that the Secret has. */
function layoutOf({ values }: Install, secret: StackObject | undefined): names.SecretLayout {
  const { TLS_LAYOUT, LEGACY_LAYOUT } = names;
  if (values && at(values, "identity", "issuer", "scheme") !== UNKNOWN) {
    const scheme = textAt(values, "identity", "issuer", "scheme") ?? "linkerd.io/tls";
    return scheme === "linkerd.io/tls" ? LEGACY_LAYOUT : TLS_LAYOUT;
  }
  const has = ({ certificate }: names.SecretLayout): boolean => at(secret?.data, certificate) !== undefined;
  return has(LEGACY_LAYOUT) && !has(TLS_LAYOUT) ? LEGACY_LAYOUT : TLS_LAYOUT;
}
