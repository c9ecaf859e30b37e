/** A file's text. As for kubectl, a byte-order mark makes it UTF-16. Throws on bytes that are not Unicode. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}
