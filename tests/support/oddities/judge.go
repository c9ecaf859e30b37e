// Judges cases with crypto/x509, by the rules that Linkerd's programs and the API server apply.
// It reads a JSON list of cases, and prints for each the reason that it fails, or "".
package main

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"os"
	"slices"
)

type sample struct{ Root, File, Key, Host string }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func require(holds bool, reason string) {
	if !holds {
		panic(errors.New(reason))
	}
}

func certificates(text string) (all []*x509.Certificate) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, must(x509.ParseCertificate(block.Bytes)))
	}
	return all
}

func privateKey(text string) crypto.Signer {
	block, _ := pem.Decode([]byte(text))
	switch block.Type {
	case "EC PRIVATE KEY":
		return must(x509.ParseECPrivateKey(block.Bytes))
	case "RSA PRIVATE KEY":
		return must(x509.ParsePKCS1PrivateKey(block.Bytes))
	}
	switch key := must(x509.ParsePKCS8PrivateKey(block.Bytes)).(type) {
	case *ecdsa.PrivateKey, *rsa.PrivateKey:
		return key.(crypto.Signer)
	}
	panic(errors.New("the key is neither ECDSA nor RSA"))
}

func pool(all ...*x509.Certificate) *x509.CertPool {
	result := x509.NewCertPool()
	for _, one := range all {
		result.AddCert(one)
	}
	return result
}

func hasAllowedAlgorithm(one *x509.Certificate, isAnchor bool) bool {
	switch key := one.PublicKey.(type) {
	case *ecdsa.PublicKey:
		signatures := []x509.SignatureAlgorithm{x509.ECDSAWithSHA256, x509.SHA256WithRSA}
		return key.Curve == elliptic.P256() && slices.Contains(signatures, one.SignatureAlgorithm)
	case *rsa.PublicKey:
		return isAnchor && slices.Contains([]int{2048, 4096}, key.N.BitLen()) && one.SignatureAlgorithm == x509.SHA256WithRSA
	}
	return false
}

func judge(given sample) (reason string) {
	defer func() {
		if cause := recover(); cause != nil {
			reason = fmt.Sprint(cause)
		}
	}()
	root, file, key := certificates(given.Root)[0], certificates(given.File), privateKey(given.Key)
	first := file[0]
	require(key.Public().(interface{ Equal(crypto.PublicKey) bool }).Equal(first.PublicKey), "the key does not match")
	must(first.Verify(x509.VerifyOptions{Roots: pool(root), Intermediates: pool(file[1:]...), DNSName: given.Host}))
	if given.Host != "" {
		return ""
	}
	require(first.IsCA, "the issuer is no CA")
	require(hasAllowedAlgorithm(root, true) && hasAllowedAlgorithm(first, false), "linkerd check refuses the algorithm")

	// A proxy's certificate. Proxies take only the name, the key and the name constraints from an anchor.
	name := "linkerd-identity.linkerd.serviceaccount.identity.linkerd.cluster.local"
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: first.NotBefore, NotAfter: first.NotAfter, DNSNames: []string{name}}
	public := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)).Public()
	proxy := must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, first, public, key))))
	root.MaxPathLen, root.ExtKeyUsage, root.UnknownExtKeyUsage = -1, nil, nil
	for _, link := range file {
		link.RequireExplicitPolicy, link.RequireExplicitPolicyZero, link.PolicyMappings = 0, false, nil
	}
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		must(proxy.Verify(x509.VerifyOptions{Roots: pool(root), Intermediates: pool(file...), KeyUsages: []x509.ExtKeyUsage{usage}}))
	}
	return ""
}

func main() {
	var samples []sample
	must(0, json.NewDecoder(os.Stdin).Decode(&samples))
	reasons := make([]string, len(samples))
	for index, one := range samples {
		reasons[index] = judge(one)
	}
	must(0, json.NewEncoder(os.Stdout).Encode(reasons))
}
