// Regenerate writes the machine beside each spec it is given, and the diagrams in
// each Markdown page. Unlike the ordain command it imports no generated code, so it
// builds even if the generated files are missing.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"path/filepath"

	"github.com/ordain-go/ordain/gen"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

func main() {
	log.SetFlags(0)
	engine := flag.String("engine", "", "the engine")
	core := flag.Bool("core", false, "export the step function")
	durable := flag.Bool("durable", false, "add the API for stored instances")
	subdir := flag.String("subdir", "", "write into this directory beside each spec, and name the package for it")
	noCheck := flag.Bool("no-check", false, "generate without proving the specs")
	tests := flag.Bool("tests", false, "write tests too")
	flag.Parse()
	for _, path := range flag.Args() {
		var err error
		if filepath.Ext(path) == ".md" {
			err = rewritePage(path)
		} else {
			options := gen.Options{Engine: gen.Engine(*engine), Package: *subdir, Tests: *tests, Core: *core, Durable: *durable}
			err = regenerateMachine(path, filepath.Join(filepath.Dir(path), *subdir), options, !*noCheck)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func regenerateMachine(path, dir string, options gen.Options, prove bool) error {
	s, system, err := spec.LoadSpecOrSystem(path)
	if err != nil {
		return err
	}
	if system != nil {
		return regenerateSystem(system, dir, gen.SystemOptions{Engine: options.Engine}, prove)
	}
	if prove {
		if options.Proof, err = check.Spec(context.Background(), s, check.Options{}); err != nil {
			return err
		}
		if options.Proof.Strict = true; !options.Proof.HasPassed() {
			return errors.New(options.Proof.String())
		}
	}
	files, err := gen.PlanFiles(s, dir, options)
	if err != nil {
		return err
	}
	return gen.WriteFiles(files)
}

func regenerateSystem(system *spec.System, dir string, options gen.SystemOptions, prove bool) (err error) {
	if prove {
		if options.Proof, err = check.System(context.Background(), system, check.Options{}); err != nil {
			return err
		}
		if !options.Proof.HasPassed() {
			return errors.New(options.Proof.String())
		}
	}
	files, err := gen.PlanSystemFiles(system, dir, options)
	if err != nil {
		return err
	}
	return gen.WriteFiles(files)
}
