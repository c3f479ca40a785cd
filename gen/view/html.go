package view

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"
)

//go:embed assets
var assets embed.FS

// FilePrefix starts every page, and distinguishes it from other files.
const FilePrefix = "<!doctype html>\n<!-- Written by ordain view. -->\n"

// RenderHTML returns the page as one file. Its Content Security Policy allows only its
// inline script and style, and blocks all requests.
func (p *Page) RenderHTML() ([]byte, error) { return renderPage(p.data) }

func renderPage(content pageData) ([]byte, error) {
	mainScripts, directives, icon := []string{"main.js"}, "", ""
	if content.RegistryURL != "" {
		// It may poll its own server. The empty icon prevents a request for /favicon.ico.
		mainScripts = []string{"live_details.js", "live_instances.js", "live.js"}
		directives, icon = "connect-src 'self'; img-src data:; ", `<link rel="icon" href="data:,">`
	}
	// Escaping < prevents a string from closing the script element. A file name may be invalid UTF-8.
	data, err := json.Marshal(content, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	style := concatenateAssets("theme.css", "layout.css", "panels.css", "diagram.css", "system.css", "live.css")
	script := concatenateAssets(append([]string{
		"dom.js", "instance.js", "system_run.js", "run.js", "list.js", "viewport.js", "diagram.js", "state_panel.js", "diagram_panel.js",
		"inspector.js", "system.js", "marks.js", "timeline.js", "sequence.js", "instances.js", "findings.js", "fragment.js", "keyboard.js", "header.js",
	}, mainScripts...)...)

	page := bytes.NewBufferString(FilePrefix)
	fmt.Fprintf(page, `<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; %sscript-src %s; style-src %s; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ordain view</title>%s
<style>%s</style>
%s<script type="application/json" id="data">%s</script>
<script type="module">%s</script>
</html>
`, directives, formatCSPHash(script), formatCSPHash(style), icon, style, concatenateAssets("body.html"), data, script)
	return page.Bytes(), nil
}

func concatenateAssets(names ...string) string {
	var texts []string
	for _, name := range names {
		text, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err) // the names are constants
		}
		texts = append(texts, string(text))
	}
	// A browser normalizes the CRLF line endings of a Windows checkout before it computes the hash.
	return strings.ReplaceAll(strings.Join(texts, "\n"), "\r\n", "\n")
}

func formatCSPHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
