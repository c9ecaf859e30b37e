import { type AsnType, fromBER } from "asn1js";

/** One value of ASN.1, as it was encoded. */
export interface Element {
  /** Its first byte, such as 0x30 for a SEQUENCE. */
  readonly tag: number;
  readonly content: Buffer;
  readonly children?: readonly Element[];
  /** Whether it and all in it are in DER's one form. OpenSSL also reads the other forms of BER. */
  readonly isStrict: boolean;
}

const BOOLEAN = 0x01;
const CONSTRUCTED = 0x20;

/** Throws if the bytes are not ASN.1. */
export function elementsOf(bytes: Buffer): Element {
  const { offset, result } = fromBER(bytes);
  if (offset < 0) throw new Error(result.error);
  return elementOf(result);
}

function elementOf({ idBlock, lenBlock, valueBlock, valueBeforeDecodeView }: AsnType): Element {
  const bytes = Buffer.from(valueBeforeDecodeView);
  const tag = bytes[0]!;
  const content = bytes.subarray(idBlock.blockLength + lenBlock.blockLength);
  const children = tag & CONSTRUCTED ? (valueBlock as unknown as { value: AsnType[] }).value.map(elementOf) : undefined;
  const shortest = content.length < 128 ? 1 : 1 + Math.ceil(content.length.toString(16).length / 2);
  const isStrict =
    !lenBlock.isIndefiniteForm &&
    lenBlock.blockLength === shortest &&
    (tag !== BOOLEAN || /^(00|ff)$/.test(content.toString("hex"))) &&
    (children ?? []).every((child) => child.isStrict);
  return { tag, content, children, isStrict };
}
