/** What each of `@pulumi/tls`'s `allowedUses` puts into a certificate. */
import { ANY_EXTENDED_USAGE, CLIENT_AUTH, SERVER_AUTH } from "./x509";

export const KEY_USAGES: Readonly<Record<string, string>> = {
  cert_signing: "keyCertSign",
  content_commitment: "nonRepudiation",
  crl_signing: "cRLSign",
  data_encipherment: "dataEncipherment",
  decipher_only: "decipherOnly",
  digital_signature: "digitalSignature",
  encipher_only: "encipherOnly",
  key_agreement: "keyAgreement",
  key_encipherment: "keyEncipherment",
};

export const EXTENDED_USAGES: Readonly<Record<string, string>> = {
  any_extended: ANY_EXTENDED_USAGE,
  client_auth: CLIENT_AUTH,
  code_signing: "1.3.6.1.5.5.7.3.3",
  email_protection: "1.3.6.1.5.5.7.3.4",
  ocsp_signing: "1.3.6.1.5.5.7.3.9",
  server_auth: SERVER_AUTH,
  timestamping: "1.3.6.1.5.5.7.3.8",
};
