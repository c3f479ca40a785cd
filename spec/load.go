package spec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Load reads and parses the spec file at path.
func Load(path string) (*Spec, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads a spec from YAML or JSON text. File names it in positions, and the files
// under `upgrades-from` are read relative to it. Any error is an [ErrorList].
func Parse(file string, data []byte) (*Spec, error) {
	s, _, err := parseDocument(file, data, machineDocument, nil, versionCache{})
	return s, err
}

// LoadSystem reads and parses the system file at path, and the specs that it names.
func LoadSystem(path string) (*System, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return ParseSystem(path, data, Load)
}

// ParseSystem reads a system from YAML or JSON text. It calls loadSpec, such as [Load], once
// for each instance, with the path resolved against that of file. Each call must
// return a new Spec. Any error is an [ErrorList].
func ParseSystem(file string, data []byte, loadSpec func(path string) (*Spec, error)) (*System, error) {
	_, system, err := parseDocument(file, data, systemDocument, loadSpec, versionCache{})
	return system, err
}

// LoadSpecOrSystem reads a file of either kind. Without an error, exactly one result is set.
func LoadSpecOrSystem(path string) (*Spec, *System, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, nil, err
	}
	return parseDocument(path, data, eitherDocument, Load, versionCache{})
}

// loadRelativeSpec loads the spec at the path in n, which is relative to the file being parsed, or
// reports errors and returns nil. Subject and fileOwner name the referrer and that file in messages.
func (p *parser) loadRelativeSpec(n *node, loadSpec func(path string) (*Spec, error), subject, fileOwner string) *Spec {
	path := filepath.FromSlash(n.text)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(p.source.file), path)
	}
	s, err := loadSpec(path)
	switch list, isList := errors.AsType[ErrorList](err); {
	case isList && list[0].Message == unexpectedSystemMessage:
		p.errorf(n.pos, "%s is a system, but %s needs the spec of one machine", quoteText(n.text), subject)
	case isList:
		if p.errors = append(p.errors, list...); len(p.errors) >= MaxErrors {
			p.fatalf(n.pos, "too many errors")
		}
	case errors.Is(err, fs.ErrNotExist):
		p.errorf(n.pos, "there is no file %s", quoteText(path)).SetHintf("the path is relative to %s file", fileOwner)
	case errors.Is(err, errUpgradeCycle):
		p.errorf(n.pos, "%v: %s is this spec, or upgrades from it", err, quoteText(n.text))
	case err != nil:
		p.errorf(n.pos, "%v", err)
	}
	return s
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a directory; name a spec file", path)
	}
	return io.ReadAll(io.LimitReader(file, MaxFileSize+1))
}
