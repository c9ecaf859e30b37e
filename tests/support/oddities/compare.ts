import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mock } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { fromBase64, toBase64 } from "../../../core/kubernetes/manifest";
import { PROXY_INJECTOR } from "../../../core/linkerd/catalogue";
import { IdentityIssuer, InputError, WebhookCertificates } from "../../../index";
import { onPath } from "../../../sandbox/toolchain/steps";
import { linkerdMocks } from "../../../testing";
import { TestInstall } from "../linkerd-install";
import { allSamples } from ".";
import { judge } from "../policy-run";

/** Where we refuse what Go takes. docs/certificates.md gives each with its reason. */
const STRICTER = {
  both: [
    /^(anchor|identity CA|issuer): (a unique identifier|other constraints on directory names|a constraint with a maximum)$/,
    /^(anchor|identity CA): constraints that permit a URI SAN$/,
    /^(identity CA|issuer): (any extended usage|a critical policy|a critical inhibitAnyPolicy)$/,
    /^identity CA: a key of (P-224|RSA-1024)$/,
    /^anchor: a path length of 0$/,
  ],
  components: [/^serving: a key of (P-224|P-521|RSA-512|RSA-1024)$/],
};

function askGo(samples) {
  return JSON.parse(
    execFileSync("go", ["run", "judge.go"], { cwd: __dirname, input: JSON.stringify(samples), encoding: "utf8" }),
  );
}

/** The refusal, or the sample as it would reach the cluster. */
async function askComponents(sample) {
  const { root, file, key, host } = sample;
  const mocks = linkerdMocks();
  await pulumi.runtime.setMocks(mocks);
  const [roots, pair] = [{ authorities: { own: { certPem: root } } }, { certPem: file, privateKeyPem: key }];
  try {
    if (host) {
      const others = { spValidator: pair, policyValidator: pair };
      new WebhookCertificates("it", {
        webhookAuthorities: roots,
        webhookCertificates: { proxyInjector: pair, ...others },
      });
    } else new IdentityIssuer("it", { trustAnchors: roots, issuer: pair });
    await mocks.settled();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { refusal: error.message };
  }
  const { data } = mocks.resources.find(({ type }) => type.endsWith("SecretPatch")).inputs;
  const pinned = mocks.resources.find(({ name }) => name.endsWith("-pin")).inputs.keepers.certPem;
  return { delivered: { host, root: pinned, file: fromBase64(data["tls.crt"]), key: fromBase64(data["tls.key"]) } };
}

function askPacks(install, { root, file, key, host }) {
  const secret = host ? install.secret(PROXY_INJECTOR) : install.issuerSecret;
  if (host) install.setCaBundle(PROXY_INJECTOR, root);
  else install.trust(root);
  Object.assign(secret.data, { "tls.crt": toBase64(file), "tls.key": toBase64(key) });
  return judge(install, { pack: "linkerd-pki" }).find(({ level }) => level === "mandatory")?.message;
}

/** Of the samples with an odd certificate, one in `stride` is tried. */
export function compareWithGo(stride) {
  let all, allReasons, samples, reasons;
  before(function () {
    if (!onPath("go")) this.skip();
    all = allSamples();
    allReasons = askGo(all);
    const isTried = (_, index) => index % stride === 0 || all[index].title.includes(" key: ");
    [samples, reasons] = [all.filter(isTried), allReasons.filter(isTried)];
    mock.method(console, "warn", () => {});
  });
  after(() => mock.restoreAll());

  /** Each sample on which we differ from Go, other than as named. */
  const differences = (refusals, verdicts, stricter) =>
    samples.flatMap(({ title }, index) => {
      const isNamed = stricter.some((pattern) => pattern.test(title));
      const isExpected = Boolean(refusals[index]) === (Boolean(verdicts[index]) || isNamed);
      return isExpected ? [] : [`${title}: Go says "${verdicts[index]}", and we say "${refusals[index] ?? ""}"`];
    });

  it("are hundreds, and Go takes some and refuses some", () => {
    const taken = all.filter((_, index) => !allReasons[index]);
    assert.ok(taken.length > 200 && all.length - taken.length > 200, `${taken.length} of ${all.length}`);
    for (const pattern of [...STRICTER.both, ...STRICTER.components])
      assert.ok(
        taken.some(({ title }) => pattern.test(title)),
        `${pattern} is no difference`,
      );
  });

  it("get its verdict from the components, on what they would put into the cluster", async () => {
    const answers = [];
    for (const sample of samples) answers.push(await askComponents(sample));
    const rewritten = askGo(samples.map((sample, index) => answers[index].delivered ?? sample));
    const refusals = answers.map(({ refusal }) => refusal);
    assert.deepEqual(differences(refusals, rewritten, [...STRICTER.both, ...STRICTER.components]), []);
    assert.match(
      samples
        .filter((_, index) => reasons[index] && !rewritten[index])
        .map(({ title }) => title)
        .join(),
      /key: SEC1 with explicit/,
    );
  });

  it("get its verdict from the packs", async () => {
    const [identity, serving] = [await TestInstall.create(), await TestInstall.create()];
    const refusals = samples.map((sample) => askPacks(sample.host ? serving : identity, sample));
    assert.deepEqual(differences(refusals, reasons, STRICTER.both), []);
  });
}
