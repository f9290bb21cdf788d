// Command image wraps the controller's binary in an OCI image archive, with no Docker daemon.
// The same binary gives the same bytes.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
)

const (
	repository = "terraform.local/ipam/ipam-controller"
	entrypoint = "ipam-controller"
	// user is the one of the shipped Deployment.
	user = "65532:65532"

	mediaType = "application/vnd.oci.image."
)

type object = map[string]any

type file struct {
	name    string
	mode    int64
	content []byte
}

func main() {
	log.SetFlags(0)
	binary := flag.String("binary", "", "the controller, built for Linux")
	arch := flag.String("arch", "", "its GOARCH")
	version := flag.String("version", "", "the image's tag")
	output := flag.String("output", "", "the archive to write")
	flag.Parse()
	if *binary == "" || *arch == "" || *version == "" || *output == "" {
		log.Fatal("image: -binary, -arch, -version and -output are all needed")
	}
	if err := run(*binary, *arch, *version, *output); err != nil {
		log.Fatal("image: ", err)
	}
}

func run(binary, arch, version, output string) error {
	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	var layer, compressed, archive bytes.Buffer
	if err := writeTar(&layer, file{entrypoint, 0o755, program}); err != nil {
		return err
	}
	zipper := gzip.NewWriter(&compressed)
	if _, err := zipper.Write(layer.Bytes()); err != nil {
		return err
	}
	if err := zipper.Close(); err != nil {
		return err
	}
	if err := writeTar(&archive, layout(arch, version, digest(layer.Bytes()), compressed.Bytes())...); err != nil {
		return err
	}
	return os.WriteFile(output, archive.Bytes(), 0o644)
}

// layout returns the files of an OCI image layout, and the manifest.json that `docker load` reads.
func layout(arch, version, diffID string, layer []byte) []file {
	config := encode(object{
		"os": "linux", "architecture": arch,
		"config": object{"User": user, "Entrypoint": []string{"/" + entrypoint}, "Labels": object{"org.opencontainers.image.version": version}},
		"rootfs": object{"type": "layers", "diff_ids": []string{diffID}},
	})
	manifest := encode(object{
		"schemaVersion": 2, "mediaType": mediaType + "manifest.v1+json",
		"config": describe("config.v1+json", config), "layers": []object{describe("layer.v1.tar+gzip", layer)},
	})
	name, image := repository+":"+version, describe("manifest.v1+json", manifest)
	image["platform"] = object{"os": "linux", "architecture": arch}
	image["annotations"] = object{"org.opencontainers.image.ref.name": version, "io.containerd.image.name": name}
	return []file{
		{"oci-layout", 0o644, encode(object{"imageLayoutVersion": "1.0.0"})},
		{"index.json", 0o644, encode(object{"schemaVersion": 2, "mediaType": mediaType + "index.v1+json", "manifests": []object{image}})},
		{"manifest.json", 0o644, encode([]object{{"Config": blobPath(config), "RepoTags": []string{name}, "Layers": []string{blobPath(layer)}}})},
		{blobPath(manifest), 0o644, manifest},
		{blobPath(config), 0o644, config},
		{blobPath(layer), 0o644, layer},
	}
}

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func blobPath(content []byte) string { return "blobs/" + strings.Replace(digest(content), ":", "/", 1) }

func describe(kind string, content []byte) object {
	return object{"mediaType": mediaType + kind, "digest": digest(content), "size": len(content)}
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // maps of strings and numbers never fail
	return encoded
}

func writeTar(to io.Writer, files ...file) error {
	archive := tar.NewWriter(to)
	for _, f := range files {
		headerErr := archive.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.content))})
		if _, err := archive.Write(f.content); err != nil || headerErr != nil {
			return errors.Join(headerErr, err)
		}
	}
	return archive.Close()
}
