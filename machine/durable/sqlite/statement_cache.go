package sqlite

import (
	"context"
	"database/sql"
	"sync"
)

// A statementCache is a sqlstore.Executor that prepares each statement once. Closing the connections releases them.
type statementCache struct {
	prepare    func(context.Context, string) (*sql.Stmt, error)
	statements sync.Map
}

func (c *statementCache) getStatement(ctx context.Context, text string) (*sql.Stmt, error) {
	if statement, found := c.statements.Load(text); found {
		return statement.(*sql.Stmt), nil
	}
	statement, err := c.prepare(ctx, text)
	if err == nil {
		c.statements.Store(text, statement)
	}
	return statement, err
}

func (c *statementCache) ExecContext(ctx context.Context, text string, arguments ...any) (sql.Result, error) {
	statement, err := c.getStatement(ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, arguments...)
}

func (c *statementCache) QueryContext(ctx context.Context, text string, arguments ...any) (*sql.Rows, error) {
	statement, err := c.getStatement(ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, arguments...)
}
