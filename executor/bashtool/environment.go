//go:build unix

package bashtool

import (
	"os/exec"
	"regexp"
	"strings"
	"sync"
)

type credentialPatterns struct{ name, value *regexp.Regexp }

var getCredentialPatterns = sync.OnceValue(func() credentialPatterns {
	const (
		// These can end a longer word, as in PGPASSWORD. TOKENS is a count, as in MAX_TOKENS.
		nameSuffixes = `TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|SECRET|PRIVATE|AUTH|LICENSE)KEYS?`
		nameWords    = `KEYS?|PASS|PW|PAT|CREDS|AUTH|AUTHORIZATION|BEARER|JWT|COOKIES?|DSN|WEBHOOK|CONNECTION_?STRING|(ACCESS|API|AUTH)_TOKENS`
		// These are the session keys of the Bitwarden and 1Password CLIs, and MYSQL_PWD and its like.
		otherNames = `^(BW|OP)_SESSION|_PWD$`

		urlPassword = `://[^/\s:@]*:[^/\s]+@`
		assignment  = `(?i:(password|pwd|secret|token|(api|account|access)[-_]?key|authorization)"?\s*[=:]\s*[^\s/$])`
		issuedToken = `(^|[\s="',]|://)(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|AIza|A[KS]IA|eyJ)[\w.-]{16}`
		privateKey  = `PRIVATE KEY-----`
	)
	return credentialPatterns{
		name:  regexp.MustCompile(`(?i)(` + nameSuffixes + `|(^|[^A-Z])(` + nameWords + `))($|[^A-Z])|` + otherNames),
		value: regexp.MustCompile(urlPassword + `|` + assignment + `|` + issuedToken + `|` + privateKey),
	}
})

// isCredential reports whether the name or the value of entry, a NAME=value pair, looks like a credential.
func isCredential(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	if name == "PATH" || name == "SSH_AUTH_SOCK" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	patterns := getCredentialPatterns()
	return patterns.name.MatchString(name) || patterns.value.MatchString(value)
}

// buildEnvironment returns Env, or if that is nil, this program's environment without credentials.
func (o Options) buildEnvironment() []string {
	if o.Env != nil {
		return o.Env
	}
	environment := []string{} // os/exec would take nil for the whole environment
	for _, entry := range (&exec.Cmd{Dir: o.Dir}).Environ() {
		if !isCredential(entry) {
			environment = append(environment, entry)
		} else if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_CONFIG_VALUE_") {
			environment = append(environment, name+"=") // Git fails if a counted value is missing
		}
	}
	return environment
}
