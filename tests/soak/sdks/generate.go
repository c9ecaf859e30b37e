// Writes the Go and Python SDKs for ./schema.json with Pulumi's own generators, which its language hosts also call.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

func main() {
	write("go", must(gogen.GeneratePackage("test", bind(), nil)))
	write("python", must(python.GeneratePackage("test", bind(), nil, nil)))
}

// Each generator needs a copy of its own: Go's renames the members of enums in place.
func bind() *schema.Package {
	var spec schema.PackageSpec
	check(json.Unmarshal(must(os.ReadFile("schema.json")), &spec))

	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	check(err)
	if diagnostics.HasErrors() {
		log.Fatal(diagnostics.Errs())
	}
	return pkg
}

func write(folder string, files map[string][]byte) {
	for name, content := range files {
		file := filepath.Join(folder, name)
		check(os.MkdirAll(filepath.Dir(file), 0o755))
		check(os.WriteFile(file, content, 0o644))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
