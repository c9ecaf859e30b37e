import { toBase64 } from "../../../core/kubernetes/manifest";
import * as pki from "../pki";
import { constrained, type Fault, varying, withPrivateExtension } from "./fault";

const PROXIES = "`linkerd check` verifies the issuer as a server, and never the certificates that it signs";
const COPIES = "`linkerd check` reads one copy of the bundle, and not the one that the mesh trusts";

const EC_PARAMETERS = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";

const config = (name, changes): Fault => ({ name, policy: "identity-config", ...changes });
const editing = (key, bad, good) =>
  varying(bad, good, (install, change) => install.edit(install.issuerSecret, key, change));
const anchor = (name, bad, good): Fault => ({
  name,
  policy: "trust-anchors",
  ...varying(bad, good, (install, options) => install.reroot(options)),
});
const issuer = (name, bad, good, stricter = undefined): Fault => ({
  name,
  policy: "issuer-certificate",
  stricter,
  ...varying(bad, good, (install, options) => install.issue(options)),
});
const issuerUnder = (name, bad, good, stricter = undefined) => ({
  ...anchor(name, bad, good),
  policy: "issuer-certificate",
  stricter,
});
const intermediate = (name, bad, good, stricter = undefined): Fault => ({
  name,
  policy: "issuer-certificate",
  stricter,
  ...varying(bad, good, async (install, options) =>
    install.issue({}, [await pki.root({ parent: install.anchor, ...options })]),
  ),
});
const secondAnchor = (name, policy, bad, good): Fault => ({
  name,
  policy,
  ...varying(bad, good, async (install, options) =>
    install.trust(install.anchor.certPem, (await pki.root(options)).certPem),
  ),
});

function legacyScheme(install) {
  install.values.identity.issuer.scheme = "linkerd.io/tls";
  install.useLegacyKeys(install.issuerSecret);
}

export const IDENTITY_FAULTS: Fault[] = [
  config("linkerd-config's values are not YAML", {
    broken: (install) => (install.find("ConfigMap", "linkerd-config").data.values = "identity: [unclosed"),
  }),
  config(
    "highAvailability is text",
    varying("true", true, (install, value) => (install.values.highAvailability = value)),
  ),
  config(
    "controllerReplicas is text",
    varying("2", 2, (install, value) => (install.values.controllerReplicas = value)),
  ),
  config("the issuer's Secret has no ca.crt", { broken: (install) => delete install.issuerSecret.data["ca.crt"] }),
  config("the issuer's Secret has no key", { broken: (install) => delete install.issuerSecret.data["tls.key"] }),
  config("the issuer's Secret has the other scheme's keys", {
    broken: (install) => install.useLegacyKeys(install.issuerSecret),
    healthy: legacyScheme,
  }),
  config("the issuer's key belongs to another certificate", {
    broken: (install) => install.edit(install.issuerSecret, "tls.key", () => install.anchor.privateKeyPem),
  }),
  config(
    "the issuer's key starts with EC PARAMETERS",
    editing("tls.key", (pem) => EC_PARAMETERS + pki.sec1(pem), pki.sec1),
  ),
  config(
    "the issuer's certificate ends in a blank line",
    editing(
      "tls.crt",
      (pem) => `${pem}\n`,
      (pem) => pem.trim(),
    ),
  ),
  config(
    "the issuer's certificate is indented",
    editing(
      "tls.crt",
      (pem) => pem.replace(/^(?=.)/gm, "  "),
      (pem) => pem.replaceAll("\n", "\r\n"),
    ),
  ),
  config(
    "the issuer's certificate is encoded twice",
    editing("tls.crt", toBase64, (pem) => `a note\n${pem}`),
  ),
  config("the issuer's key is Ed25519", { broken: (install) => install.issue({ algorithm: "Ed25519" }) }),
  config(
    "two anchors are joined without a newline",
    varying("", "\n\n", async (install, gap) =>
      install.trust(install.anchor.certPem.trim(), gap, (await pki.root()).certPem),
    ),
  ),
  config("the anchors in linkerd-config are a path", {
    broken: (install) => {
      legacyScheme(install);
      install.values.identityTrustAnchorsPEM = "ca.crt";
    },
    healthy: legacyScheme,
  }),
  config("linkerd-config has no anchors under the scheme linkerd.io/tls", {
    broken: (install) => {
      legacyScheme(install);
      install.values.identityTrustAnchorsPEM = "";
    },
    healthy: (install) => (install.values.identityTrustAnchorsPEM = ""),
  }),
  config("ca.crt is empty", { broken: (install) => (install.issuerSecret.data["ca.crt"] = "") }),
  config("the bundle also holds the anchor's key", {
    stricter: "`linkerd check` stops reading a bundle at a private key, and says nothing",
    broken: (install) => install.trust(install.anchor.certPem, install.anchor.privateKeyPem),
  }),
  {
    name: "the issuer's Secret is not in the stack",
    policy: "unchecked",
    broken: (install) => install.remove(install.issuerSecret),
  },

  secondAnchor("an anchor is P-384", "trust-anchors", { algorithm: "P-384" }, {}),
  secondAnchor("a second anchor has expired", "trust-anchors", { days: -1 }, { days: 61 }),
  secondAnchor("a second anchor has 59 days left", "certificate-expiry", { days: 59 }, { days: 61 }),
  anchor("the anchor is RSA-3072", { algorithm: "RSA-3072" }, { algorithm: "RSA-2048" }),
  anchor("the anchor is Ed25519", { algorithm: "Ed25519" }, {}),
  anchor("the anchor has expired", { days: -1 }, { days: 61 }),
  anchor("the anchor starts tomorrow", { startsInDays: 1 }, { startsInDays: -0.01 }),
  { ...anchor("the anchor has 59 days left", { days: 59 }, { days: 61 }), policy: "certificate-expiry" },
  issuerUnder("the anchor is no CA", { ca: false, certSign: true }, {}),
  issuerUnder("the anchor may not sign certificates", { certSign: false }, {}),
  issuerUnder("the anchor is for clients only", { usages: ["clientAuth"] }, { usages: ["serverAuth"] }),
  issuerUnder("the anchor has a path length of 0", { pathLength: 0 }, { pathLength: 1 }, PROXIES),

  issuerUnder("the anchor has an unknown critical extension", withPrivateExtension(true), withPrivateExtension(false)),
  {
    name: "the anchor's name constraints do not permit the issuer's name",
    policy: "issuer-certificate",
    ...varying("corp.example", "cluster.local", async (install, name) => {
      await install.reroot(constrained("permits", name));
      await install.issue({ dnsNames: ["identity.linkerd.cluster.local"] });
    }),
  },

  issuer("the issuer is signed with SHA-384", { hash: "SHA-384" }, {}),
  issuer("the issuer is P-521", { algorithm: "P-521" }, {}),
  issuer("the issuer is RSA", { algorithm: "RSA-2048" }, {}),
  issuer("the issuer has expired", { days: -1 }, { days: 61 }),
  issuer("the issuer starts tomorrow", { startsInDays: 1 }, { startsInDays: -0.01 }),
  { ...issuer("the issuer has 59 days left", { days: 59 }, { days: 61 }), policy: "certificate-expiry" },
  issuer("the issuer is no CA", { ca: false, pathLength: undefined }, { name: "any name" }, PROXIES),
  issuer(
    "the issuer is for servers only",
    { usages: ["serverAuth"] },
    { usages: ["serverAuth", "clientAuth"] },
    PROXIES,
  ),
  issuer("the issuer is for any use, by that name", { usages: ["any"] }, {}, PROXIES),
  issuer("the issuer is for clients only", { usages: ["clientAuth"] }, {}),
  {
    name: "the issuer is signed by a namesake of the anchor",
    policy: "issuer-certificate",
    broken: async (install) => install.issue({ parent: await pki.root({ name: install.anchor.subject.slice(3) }) }),
  },
  {
    name: "the issuer's intermediate is left out",
    policy: "issuer-certificate",
    ...varying(false, true, async (install, included) => {
      const parent = await pki.root({ parent: install.anchor });
      await install.issue({ parent }, included ? [parent] : []);
    }),
  },
  intermediate("the issuer's intermediate has expired", { days: -1 }, {}),
  intermediate("the issuer's intermediate is no CA", { ca: false }, {}),
  intermediate("the issuer's intermediate is P-384", { algorithm: "P-384" }, { algorithm: "RSA-2048" }),
  {
    ...intermediate("the issuer's intermediate has 59 days left", { days: 59 }, { days: 61 }),
    policy: "certificate-expiry",
    stricter: "`linkerd check` does not warn of an intermediate of the issuer, or of a caBundle, until it has expired",
  },

  {
    name: "the trust-roots ConfigMap holds another root",
    policy: "trust-bundle-copies",
    stricter: COPIES,
    broken: async (install) => (install.trustRoots["ca-bundle.crt"] = (await pki.root()).certPem),
  },
  {
    name: "only ca.crt holds the new root",
    policy: "trust-bundle-copies",
    stricter: COPIES,
    ...varying(true, false, async (install, inSecret) => {
      const both = install.anchor.certPem + (await pki.root()).certPem;
      if (!inSecret) install.trust(both);
      install.issuerSecret.data["ca.crt"] = toBase64(inSecret ? both : install.anchor.certPem);
    }),
  },
];
