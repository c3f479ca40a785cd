package browser

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
)

func TestNoLabelsOverlap(t *testing.T) {
	v := newViewer(t)
	paths, _ := filepath.Glob("../../machine/*/*.yaml")
	specs := map[string]*spec.Spec{}
	for _, path := range append(paths, podSpecPath, transferSpecPath) {
		s, err := spec.Load(path)
		requireNoError(t, err)
		specs[path] = s
	}
	for seed := range 20 {
		specs["seed "+strconv.Itoa(seed)] = spectest.GenerateSpec().Example(seed)
	}
	for name, s := range specs {
		svg, err := diagram.SVG(t.Context(), s, diagram.Options{})
		requireNoError(t, err)
		overlaps := evalJS[[]string](v, `(() => {
			document.body.innerHTML = `+strconv.Quote(string(svg))+`;
			const texts = [...document.querySelectorAll("text")].map((text) => ({ text, box: text.getBoundingClientRect() }));
			const tolerance = 3; // a box has more height than its glyphs
			return texts.flatMap((a, i) => texts.slice(0, i).filter((b) => a.text.parentNode !== b.text.parentNode &&
				a.box.left < b.box.right && b.box.left < a.box.right && a.box.top + tolerance < b.box.bottom && b.box.top + tolerance < a.box.bottom,
			).map((b) => a.text.textContent + " | " + b.text.textContent));
		})()`)
		if len(overlaps) > 0 {
			t.Errorf("%s: these labels overlap: %q", name, overlaps)
		}
	}
}
