package finding

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

const sarifSchemaURI = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind       string        `json:"columnKind"`
		NewlineSequences []string      `json:"newlineSequences"`
		Results          []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		Version        string      `json:"version"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               Kind         `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
	}
	sarifResult struct {
		RuleID           Kind            `json:"ruleId"`
		RuleIndex        int             `json:"ruleIndex"`
		Level            Level           `json:"level"`
		Message          sarifMessage    `json:"message"`
		Locations        []sarifLocation `json:"locations"`
		RelatedLocations []sarifLocation `json:"relatedLocations,omitempty"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		ID               int `json:"id,omitzero"`
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI       string `json:"uri"`
				URIBaseID string `json:"uriBaseId,omitempty"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Message sarifMessage `json:"message,omitzero"`
	}
)

// In a message, braces mark placeholders and brackets mark links.
var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", `\`, `\\`, "[", `\[`, "]", `\]`)

func newSARIFMessage(text string) sarifMessage {
	return sarifMessage{sarifEscaper.Replace(replaceControls(text))}
}

func newSARIFLocation(root string, pos spec.Pos) (location sarifLocation) {
	artifact, region := &location.PhysicalLocation.ArtifactLocation, &location.PhysicalLocation.Region
	path, isRelative := relativizePath(root, pos.File)
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}
	if isRelative {
		uri, artifact.URIBaseID = url.URL{Path: path}, "%SRCROOT%"
	}
	artifact.URI = uri.String()
	region.StartLine, region.StartColumn = max(pos.Line, 1), max(pos.Column, 1)
	return location
}

// WriteSARIF writes a SARIF 2.1.0 log with one run. Its paths are relative to root, which is absolute.
func WriteSARIF(out io.Writer, findings []Finding, root, toolVersion string) error {
	// These two describe how a spec's positions are counted.
	run := sarifRun{ColumnKind: "unicodeCodePoints", NewlineSequences: []string{"\r\n", "\n", "\r", "\u0085", "\u2028", "\u2029"}}
	driver := sarifDriver{Name: "ordain", Version: toolVersion, InformationURI: "https://github.com/ordain-go/ordain"}
	for _, f := range findings {
		ruleIndex := slices.IndexFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.Kind })
		if ruleIndex < 0 {
			ruleIndex, driver.Rules = len(driver.Rules), append(driver.Rules, sarifRule{f.Kind, newSARIFMessage(f.Kind.getDescription())})
		}
		result := sarifResult{
			RuleID: f.Kind, RuleIndex: ruleIndex, Level: f.Level, Message: newSARIFMessage(f.formatText()),
			Locations: []sarifLocation{newSARIFLocation(root, f.Pos)},
		}
		for i, related := range f.Related {
			location := newSARIFLocation(root, related.Pos)
			location.ID, location.Message = i+1, newSARIFMessage(related.Message)
			result.RelatedLocations = append(result.RelatedLocations, location)
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = driver
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), sarifLog{sarifSchemaURI, "2.1.0", []sarifRun{run}})
}
