package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/mod/zip"
)

// publishRelease makes r the latest version in a file proxy. Earlier ones are kept, for the
// modules that require them.
func publishRelease(proxy string, r *release) error {
	var files []zip.File
	for _, name := range r.listFileNames() {
		files = append(files, zipFile{r.files, name})
	}
	var archive bytes.Buffer
	id := r.computeVersion()
	if err := zip.Create(&archive, id, files); err != nil {
		return err
	}
	dir := filepath.Join(proxy, r.path)
	if err := os.MkdirAll(filepath.Join(dir, "@v"), 0o777); err != nil {
		return err
	}
	info := fmt.Appendf(nil, "{\"Version\":%q,\"Time\":%q}\n", id.Version, r.date.Format(time.RFC3339))
	for _, file := range []struct {
		name string
		data []byte
	}{
		{"@v/" + id.Version + ".zip", archive.Bytes()},
		{"@v/" + id.Version + ".mod", r.files["go.mod"].Data},
		{"@v/" + id.Version + ".info", info},
		{"@v/list", nil}, // which holds only tagged versions
		{"@latest", info},
	} {
		if err := os.WriteFile(filepath.Join(dir, file.name), file.data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

type zipFile struct {
	files fs.FS
	name  string
}

func (f zipFile) Path() string                 { return f.name }
func (f zipFile) Lstat() (fs.FileInfo, error)  { return fs.Lstat(f.files, f.name) }
func (f zipFile) Open() (io.ReadCloser, error) { return f.files.Open(f.name) }
