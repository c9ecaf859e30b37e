/** Each odd certificate in each place of the two kinds of chain, and odd keys. */
import { WEBHOOKS } from "../../../core/linkerd/catalogue";
import { writePem } from "../../../core/pki/pem";
import { build, der, extension, hex, keyOf, nameOf, NULL, oid, sequence, TRUE } from "./build";

const HOSTS = WEBHOOKS.map(({ service }) => `${service}.linkerd.svc`);

const ce = (number, value, critical = undefined) => extension(`2.5.29.${number}`, value, critical);
const having = (extensions) => ({ extensions });
const basic = (...parts) => having({ basic: ce(19, sequence(...parts), TRUE) });
const usages = (...ids) => having({ usages: ce(37, sequence(...ids.map(oid))) });
const [SERVER, CLIENT] = ["1.3.6.1.5.5.7.3.1", "1.3.6.1.5.5.7.3.2"];
const [dns, email, uri] = [0x82, 0x81, 0x86].map((tag) => (text) => der(tag, text));
const ip = (text) => der(0x87, hex(text));
const directory = der(0xa4, nameOf("elsewhere"));
const names = (...more) => having({ names: ce(17, sequence(...HOSTS.map(dns), ...more)) });
const subtrees = (tag, bases, critical) =>
  having({ constraints: ce(30, sequence(der(tag, ...bases.map((base) => sequence(base)))), critical) });
const permits = (...bases) => subtrees(0xa0, bases, TRUE);
const excludes = (...bases) => subtrees(0xa1, bases, TRUE);
const POLICY = sequence(oid("1.3.6.1.4.1.32473.2"));
const access = sequence(sequence(oid("1.3.6.1.5.5.7.48.1"), uri("http://ocsp.example.test")));

const P256 = {
  prime: "00ffffffff00000001000000000000000000000000ffffffffffffffffffffffff",
  a: "ffffffff00000001000000000000000000000000fffffffffffffffffffffffc",
  b: "5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b",
  x: "6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296",
  y: "4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5",
  order: "00ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551",
};
const EXPLICIT = sequence(
  der(2, [1]),
  sequence(oid("1.2.840.10045.1.1"), der(2, hex(P256.prime))),
  sequence(der(4, hex(P256.a)), der(4, hex(P256.b))),
  der(4, hex(`04${P256.x}${P256.y}`)),
  der(2, hex(P256.order)),
  der(2, [1]),
);
const NAMED = oid("1.2.840.10045.3.1.7");
const ecKey = (curve) => sequence(oid("1.2.840.10045.2.1"), curve);
const compressed = (point) => Buffer.concat([Buffer.from([2 + (point.at(-1) & 1)]), point.subarray(1, 33)]);

/** `below` changes the first certificate of the chain too. */
const CERTIFICATES = {
  "nothing odd": {},
  ...Object.fromEntries(
    ["P-224", "P-384", "P-521", "secp256k1", "ed25519", "RSA-512", "RSA-1024", "RSA-2048", "RSA-3072"].map((key) => [
      `a key of ${key}`,
      { key },
    ]),
  ),
  ...Object.fromEntries(["sha1", "sha224", "sha384", "sha512"].map((hash) => [`a ${hash} signature`, { hash }])),
  "signing with MD5": { key: "RSA-2048", signs: { hash: "md5" } },
  "signing with PSS": { key: "RSA-2048", signs: { salt: 32 } },
  "signing with PSS and a short salt": { key: "RSA-2048", signs: { salt: 8 } },
  "explicit curve parameters": { spki: (bytes) => sequence(ecKey(EXPLICIT), bytes.subarray(-68)) },
  "a compressed point": { spki: (bytes) => sequence(ecKey(NAMED), der(3, [0], compressed(bytes.subarray(-65)))) },
  "an RSA key without NULL": {
    key: "RSA-2048",
    spki: (bytes) => sequence(sequence(oid("1.2.840.113549.1.1.1")), bytes.subarray(19)),
  },
  "version 1": { version: 0 },
  "version 2": { version: 1 },
  "version 4": { version: 3 },
  "a negative serial": { serial: "ff01" },
  "a serial of zero": { serial: "00" },
  "a serial of 24 bytes": { serial: "11".repeat(24) },
  "two signature algorithms": { innerAlgorithm: sequence(oid("1.2.840.10045.4.3.3")) },
  "a unique identifier": { uniqueId: der(0x82, [0, 1]) },
  "stray bytes at its end": { wrap: (bytes) => Buffer.concat([bytes, hex("0000")]) },
  "a length in too many bytes": having({ other: Buffer.concat([hex("30810a06022a03"), der(4, NULL, NULL)]) }),
  "a boolean of 1": having({ other: ce(37, sequence(oid(SERVER), oid(CLIENT)), hex("010101")) }),
  "critical spelled out as false": having({ other: extension("1.2.3", NULL, hex("010100")) }),
  "generalized times": { timeTag: 0x18 },
  "an end in the past": { starts: -2, days: -1 },
  "a start in the future": { starts: 1 },
  "an end after all the others": { days: 500 },
  "an underscore in a PrintableString": { name: nameOf("a_b", 0x13) },
  "an asterisk in a PrintableString": { name: nameOf("a*b&c", 0x13) },
  "a T61String": { name: nameOf(hex("e9"), 0x14) },
  "a BMPString": { name: nameOf(hex("00410042"), 0x1e) },
  "a UniversalString": { name: nameOf(hex("00000041"), 0x1c) },
  "an IA5String that is not ASCII": { name: nameOf(hex("e9"), 0x16) },
  "its CA's name in another string type": { issuerName: (place) => nameOf(place, 0x13) },
  "basic constraints twice": having({ again: ce(19, sequence(TRUE), TRUE) }),
  "an unknown extension twice": having({ one: extension("1.2.3", NULL), two: extension("1.2.3", NULL) }),
  "no basic constraints": having({ basic: undefined }),
  "no CA flag": basic(),
  "a path length of 0": basic(TRUE, der(2, [0])),
  "a path length of 1": basic(TRUE, der(2, [1])),
  "a negative path length": basic(TRUE, der(2, [255])),
  "damaged basic constraints": having({ basic: ce(19, NULL) }),
  "no key usage": having({ usage: undefined }),
  "a key usage without keyCertSign": having({ usage: ce(15, hex("03020780"), TRUE) }),
  "an empty key usage": having({ usage: ce(15, hex("030100"), TRUE) }),
  "a damaged key usage": having({ usage: ce(15, NULL) }),
  "serverAuth alone": usages(SERVER),
  "clientAuth alone": usages(CLIENT),
  "serverAuth and clientAuth": usages(SERVER, CLIENT),
  "any extended usage": usages("2.5.29.37.0"),
  "code signing alone": usages("1.3.6.1.5.5.7.3.3"),
  "an unknown critical extension": having({ other: extension("1.2.3", NULL, TRUE) }),
  "a critical subject key identifier": having({ other: ce(14, der(4, "id"), TRUE) }),
  "a damaged subject key identifier": having({ other: ce(14, NULL) }),
  "a critical authority key identifier": having({ other: ce(35, sequence(der(0x80, "id")), TRUE) }),
  "an authority key identifier of another CA": having({ other: ce(35, sequence(der(0x80, "id"))) }),
  "information access": having({ other: extension("1.3.6.1.5.5.7.1.1", access) }),
  "critical information access": having({ other: extension("1.3.6.1.5.5.7.1.1", access, TRUE) }),
  "a CRL": having({ other: ce(31, sequence(sequence(der(0xa0, der(0xa0, uri("http://crl.example.test")))))) }),
  "a CRL with a relative name": having({ other: ce(31, sequence(sequence(der(0xa0, der(0xa1))))) }),
  "a policy": having({ other: ce(32, sequence(POLICY)) }),
  "a critical policy": having({ other: ce(32, sequence(POLICY), TRUE) }),
  "a policy twice": having({ other: ce(32, sequence(POLICY, POLICY)) }),
  "a required policy that is missing": having({ other: ce(36, sequence(der(0x80, [0]))) }),
  "a required policy that is shared": {
    ...having({ other: ce(36, sequence(der(0x80, [0]))), held: ce(32, sequence(POLICY)) }),
    below: having({ held: ce(32, sequence(POLICY)) }),
  },
  "a mapping of anyPolicy": having({ other: ce(33, sequence(sequence(oid("2.5.29.32.0"), oid("1.2.3")))) }),
  "a policy, and a mapping of anyPolicy": having({
    held: ce(32, sequence(POLICY)),
    other: ce(33, sequence(sequence(oid("2.5.29.32.0"), oid("1.2.3")))),
  }),
  "a critical inhibitAnyPolicy": having({ other: ce(54, der(2, [0]), TRUE) }),
  "SANs of every kind": names(ip("c0000201"), email("a@example.test"), uri("spiffe://example.test/a"), directory),
  "an IP SAN of five bytes": names(ip("c000020101")),
  "a DNS SAN that is not ASCII": names(dns("bücher.example.test")),
  "a URI SAN with an empty label": names(uri("https://a..example.test/")),
  "a critical SAN of a directory name alone": having({ names: ce(17, sequence(directory), TRUE) }),
  "a wildcard SAN": having({ names: ce(17, sequence(dns("*.linkerd.svc"))) }),
  "a SAN in capitals": having({ names: ce(17, sequence(...HOSTS.map((host) => dns(host.toUpperCase())))) }),
  "constraints to the cluster's names": permits(dns("cluster.local"), dns(".svc")),
  "constraints to another domain": permits(dns("intranet.example")),
  "constraints that exclude the proxies": excludes(dns("serviceaccount.identity.linkerd.cluster.local")),
  "constraints that exclude another domain": excludes(dns("intranet.example")),
  "constraints that exclude every name": excludes(dns("")),
  "constraints that exclude an IP SAN": { ...excludes(ip("00".repeat(8))), below: names(ip("c0000201")) },
  "constraints that permit an IP SAN": { ...permits(ip("c0000200ffffff00")), below: names(ip("c0000201")) },
  "constraints that exclude an email SAN": {
    ...excludes(email("example.test")),
    below: names(email("a@example.test")),
  },
  "constraints that permit a URI SAN": { ...permits(uri(".test")), below: names(uri("spiffe://example.test/a")) },
  "critical constraints on directory names": excludes(directory),
  "other constraints on directory names": subtrees(0xa1, [directory], undefined),
  "a constraint with a maximum": excludes(Buffer.concat([dns("intranet.example"), der(0x81, [1])])),
  "a constraint with a final dot": excludes(dns("intranet.example.")),
  "a constraint with a broken mask": excludes(ip("c0000200ff00ff00")),
  "empty constraints": having({ constraints: ce(30, sequence(), TRUE) }),
};

const pem = (label, bytes) => `${writePem({ label, der: bytes })}\n`;
const pkcs8 = (curve, inner) => pem("PRIVATE KEY", sequence(der(2, [0]), ecKey(curve), der(4, inner)));
const sec1 = (scalar, curve, point) =>
  sequence(der(2, [1]), der(4, scalar), curve && der(0xa0, curve), point && der(0xa1, der(3, [0], point)));

const KEYS = {
  SEC1: (scalar, point) => pem("EC PRIVATE KEY", sec1(scalar, NAMED, point)),
  "SEC1 with explicit parameters": (scalar, point) => pem("EC PRIVATE KEY", sec1(scalar, EXPLICIT, point)),
  "PKCS#8 with explicit parameters": (scalar, point) => pkcs8(EXPLICIT, sec1(scalar, undefined, point)),
  "no public half": (scalar) => pkcs8(NAMED, sec1(scalar, undefined, undefined)),
  "a compressed public half": (scalar, point) => pkcs8(NAMED, sec1(scalar, undefined, compressed(point))),
  "a mistyped private half": (scalar, point) => pkcs8(NAMED, sec1(scalar.toReversed(), undefined, point)),
  "another certificate's": () => keyOf("P-256", "stranger").privateKey.export({ type: "pkcs8", format: "pem" }),
  "SEC1 under the label of PKCS#8": (scalar, point) => pem("PRIVATE KEY", sec1(scalar, NAMED, point)),
  "PKCS#8 under the label of SEC1": (scalar, point) =>
    pkcs8(NAMED, sec1(scalar, undefined, point)).replaceAll("PRIVATE", "EC PRIVATE"),
  "its parameters before it": (scalar, point) => pem("EC PARAMETERS", NAMED) + KEYS.SEC1(scalar, point),
};

const CA = { basic: ce(19, sequence(TRUE), TRUE), usage: ce(15, hex("03020106"), TRUE) };
const CHAINS = [
  ["anchor", "issuer"],
  ["anchor", "identity CA", "issuer"],
  ["webhook root", "serving"],
  ["webhook root", "webhook CA", "serving"],
];

function sampleOf(places, odd, oddity, write = undefined) {
  const links = [];
  for (const place of places) {
    const usual = place === "serving" ? names().extensions : CA;
    const isBelow = place === places.at(-1) && place !== odd;
    const options = place === odd ? oddity : (isBelow && oddity.below) || {};
    links.unshift(build(place, links[0], { ...options, extensions: { ...usual, ...options.extensions } }));
  }
  const { privateKey } = links[0].pair;
  const { d, x, y } = write ? privateKey.export({ format: "jwk" }) : { d: "", x: "", y: "" };
  const [scalar, ...halves] = [d, x, y].map((part) => Buffer.from(part, "base64url"));
  return {
    root: links.pop().pem,
    file: links.map((link) => link.pem).join(""),
    key: write?.(scalar, Buffer.concat([hex("04"), ...halves])) ?? privateKey.export({ type: "pkcs8", format: "pem" }),
    host: places.includes("serving") ? HOSTS[0] : "",
  };
}

export function allSamples() {
  return CHAINS.flatMap((places) => [
    ...(places.length === 2 ? places : [places[1]]).flatMap((place) =>
      Object.entries(CERTIFICATES).map(([name, oddity]) => ({
        title: `${place}: ${name}`,
        ...sampleOf(places, place, oddity),
      })),
    ),
    ...Object.entries(places.length === 2 ? KEYS : {}).map(([name, write]) => ({
      title: `${places[1]} key: ${name}`,
      ...sampleOf(places, "", {}, write),
    })),
  ]);
}
