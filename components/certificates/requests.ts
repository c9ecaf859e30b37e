/** The keys that this program's `IssuerRequest`s have made, so that a mesh knows which supplied certificates renew. */
import { type PrivateKey, readPrivateKey } from "../../core/pki/pem";
import { sha256 } from "../../core/pki/x509";

export interface Request {
  readonly name: string;
  readonly renewsAt: Date;
  readonly earlyRenewalHours: number;
}

const requests = new Map<string, Request>();

export function noteRequest(privateKeyPem: string, request: Request): void {
  requests.set(sha256(readPrivateKey(privateKeyPem).pkcs8Pem), request);
}

export function requestBehind(key: PrivateKey | undefined): Request | undefined {
  return key && requests.get(sha256(key.pkcs8Pem));
}
