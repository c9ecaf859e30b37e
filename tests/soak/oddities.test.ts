import { compareWithGo } from "../support/oddities/compare";

describe("every odd certificate and key, beside Go's crypto/x509 (needs Go)", () => compareWithGo(1));
