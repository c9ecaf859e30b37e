import { toBase64 } from "../../../core/kubernetes/manifest";
import { POLICY_VALIDATOR, PROXY_INJECTOR, SP_VALIDATOR, WEBHOOKS } from "../../../core/linkerd/catalogue";
import { dnsName } from "../../../core/linkerd/webhooks";
import * as pki from "../pki";
import { constrained, type Fault, varying, withPrivateExtension } from "./fault";

const policy = "webhook-certificates";

const leaf = (webhook, name, bad, good): Fault => ({
  name: `the ${webhook.shortName}'s certificate ${name}`,
  policy,
  ...varying(bad, good, (install, options) => install.serve(webhook, options)),
});
const bundleAlso = (name, bad, good): Fault => ({
  name,
  policy,
  ...varying(bad, good, async (install, options) =>
    install.setCaBundle(SP_VALIDATOR, install.webhookCa.certPem, (await pki.root(options)).certPem),
  ),
});
const signedUnder = (name, bad, good): Fault => ({
  name,
  policy,
  ...varying(bad, good, async (install, options) =>
    install.serve(SP_VALIDATOR, {}, [await pki.root({ parent: install.webhookCa, ...options })]),
  ),
});
const HOST = dnsName(PROXY_INJECTOR, "linkerd");

export const WEBHOOK_FAULTS: Fault[] = [
  ...WEBHOOKS.flatMap((webhook): Fault[] => [
    leaf(webhook, "expired yesterday", { days: -1 }, { days: 61 }),
    { ...leaf(webhook, "has 59 days left", { days: 59 }, { days: 61 }), policy: "certificate-expiry" },
    {
      name: `the ${webhook.shortName}'s caBundle is of another CA`,
      policy,
      ...varying(false, true, async (install, both) =>
        install.setCaBundle(webhook, (await pki.root()).certPem, both ? install.webhookCa.certPem : ""),
      ),
    },
  ]),
  leaf(PROXY_INJECTOR, "has the right CN and no SAN", { dnsNames: [] }, { name: "any name" }),
  leaf(
    PROXY_INJECTOR,
    "names only the long form",
    { dnsNames: [`${HOST}.cluster.local`] },
    { dnsNames: ["*.linkerd.svc"] },
  ),
  leaf(PROXY_INJECTOR, "is for clients only", { usages: ["clientAuth"] }, { usages: undefined }),
  leaf(PROXY_INJECTOR, "has an Ed25519 key", { algorithm: "Ed25519" }, { algorithm: "P-384" }),
  leaf(SP_VALIDATOR, "starts tomorrow", { startsInDays: 1 }, { algorithm: "RSA-2048" }),
  leaf(SP_VALIDATOR, "is signed with SHA-1", { hash: "SHA-1" }, { hash: "SHA-512" }),
  leaf(SP_VALIDATOR, "has an unknown critical extension", withPrivateExtension(true), withPrivateExtension(false)),
  signedUnder(
    "a webhook's CA permits only names below its own",
    constrained("permits", `.${dnsName(SP_VALIDATOR, "linkerd")}`),
    constrained("permits", ".svc"),
  ),
  signedUnder(
    "a webhook's CA excludes its name",
    constrained("excludes", "linkerd.svc"),
    constrained("excludes", "kerd.svc"),
  ),
  bundleAlso("a second CA in a caBundle has expired", { days: -1 }, { days: 61 }),
  {
    ...bundleAlso("a CA in a caBundle has 59 days left", { days: 59 }, { days: 61 }),
    policy: "certificate-expiry",
    stricter: "`linkerd check` does not warn of an intermediate of the issuer, or of a caBundle, until it has expired",
  },
  signedUnder("a webhook's intermediate is no CA", { ca: false }, { pathLength: 0 }),
  signedUnder("a webhook's intermediate is for clients only", { usages: ["clientAuth"] }, { usages: ["serverAuth"] }),
  {
    ...signedUnder("a webhook's intermediate has 59 days left", { days: 59 }, { days: 61 }),
    policy: "certificate-expiry",
  },
  {
    name: "a self-signed serving certificate is not the one in its caBundle",
    policy,
    ...varying(false, true, async (install, same) => {
      const [served, other] = [await pki.serving(undefined, HOST), await pki.serving(undefined, HOST)];
      install.secret(PROXY_INJECTOR).data = {
        "tls.crt": toBase64(served.certPem),
        "tls.key": toBase64(served.privateKeyPem),
      };
      install.setCaBundle(PROXY_INJECTOR, (same ? served : other).certPem);
    }),
  },
  {
    name: "a caBundle is encoded twice",
    policy,
    broken: (install) => install.setCaBundle(PROXY_INJECTOR, toBase64(install.webhookCa.certPem)),
  },
  {
    name: "a caBundle is missing",
    policy,
    broken: (install) => delete install.entry(SP_VALIDATOR).clientConfig.caBundle,
  },
  {
    name: "a caBundle ends in a space",
    policy,
    ...varying("\n ", " ", (install, end) =>
      install.setCaBundle(PROXY_INJECTOR, install.webhookCa.certPem.trim(), end),
    ),
  },
  {
    name: "a webhook's key belongs to another certificate",
    policy,
    broken: (install) => install.edit(install.secret(SP_VALIDATOR), "tls.key", () => install.webhookCa.privateKeyPem),
  },
  {
    name: "a webhook's Secret has the legacy keys under the current name",
    policy,
    ...varying("linkerd-proxy-injector-k8s-tls", "linkerd-proxy-injector-tls", (install, name) => {
      const secret = install.secret(PROXY_INJECTOR);
      install.useLegacyKeys(secret);
      secret.metadata.name = name;
    }),
  },
  {
    name: "the injector's Secret is not in the stack",
    policy: "unchecked",
    broken: (install) => install.remove(install.secret(PROXY_INJECTOR)),
  },
  {
    name: "the policy validator's key is SEC1",
    policy: "policy-validator-key",
    stricter: "`linkerd check` loads keys with Go, and the policy validator with rustls",
    ...varying(POLICY_VALIDATOR, SP_VALIDATOR, (install, webhook) =>
      install.edit(install.secret(webhook), "tls.key", pki.sec1),
    ),
  },
];
