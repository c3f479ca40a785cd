package sqlstore

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

const schemaVersion = 1

//go:embed schema.sql
var schema string

// ErrNoSchema reports a database without ordain's tables.
var ErrNoSchema = errors.New("the database has no ordain tables")

// CheckSchema returns [ErrNoSchema], or an error if the tables are of a version that this release cannot use.
func CheckSchema(session Session, dialect *Dialect) error {
	var tableCount, version int64
	session.Query(scanInto(&tableCount), dialect.CountSchemaTables)
	if err := session.Flush(); err != nil {
		return err
	}
	if tableCount == 0 {
		return ErrNoSchema
	}
	session.Query(scanInto(&version), `SELECT version FROM ordain_schema`)
	if err := session.Flush(); err != nil {
		return err
	}
	if version != schemaVersion {
		return fmt.Errorf("the ordain tables have schema version %d, and this release of ordain reads version %d", version, schemaVersion)
	}
	return nil
}

// CreateSchema creates the tables, unless another process has just done so.
func CreateSchema(ctx context.Context, database Database, dialect *Dialect) error {
	return database.Write(ctx, func(session Session) error {
		if dialect.LockSchema != "" {
			session.Exec(dialect.LockSchema)
		}
		if err := CheckSchema(session, dialect); !errors.Is(err, ErrNoSchema) {
			return err
		}
		script := strings.NewReplacer("{key}", dialect.KeyType, "{options}", dialect.TableOptions).Replace(schema)
		for statement := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(script), ";"), ";") {
			// A queued statement is prepared before the earlier ones have run.
			session.Exec(statement)
			if err := session.Flush(); err != nil {
				return fmt.Errorf("creating the ordain tables: %w", err)
			}
		}
		session.Exec(`INSERT INTO ordain_schema (version) VALUES ($1)`, schemaVersion)
		return nil
	})
}
