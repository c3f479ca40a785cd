package finding

import (
	"fmt"
	"strings"
)

var (
	dataEscaper     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// FormatAnnotation returns the finding as one workflow command of GitHub Actions. root is the repository's absolute path.
func (f Finding) FormatAnnotation(root string) string {
	command := string(f.Level)
	if f.Level == Note {
		command = "notice"
	}
	path, _ := relativizePath(root, f.Pos.File)
	properties, location := "file="+propertyEscaper.Replace(replaceControls(path)), path
	if f.Pos.Line > 0 {
		properties += fmt.Sprintf(",line=%d,col=%d", f.Pos.Line, f.Pos.Column)
		location += fmt.Sprint(":", f.Pos.Line)
	}
	// The job's log shows the message without the properties.
	text := f.formatText()
	if !strings.Contains(f.Message, f.Pos.File) {
		text = location + ": " + text
	}
	return fmt.Sprintf("::%s %s,title=%s::%s", command, properties, propertyEscaper.Replace(f.Kind.getDescription()), dataEscaper.Replace(replaceControls(text)))
}
