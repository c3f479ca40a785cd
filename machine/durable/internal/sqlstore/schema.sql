-- Times are microseconds since 1970, and 0 stands for none.

CREATE TABLE ordain_schema (version BIGINT NOT NULL);

CREATE TABLE ordain_instances (
    machine {key} NOT NULL,
    id {key} NOT NULL,
    token TEXT NOT NULL,             -- random, and so different for a later instance with this id
    created_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    active_states TEXT NOT NULL,     -- separated by spaces
    is_ended BOOLEAN NOT NULL,
    deadline BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    chunk_count BIGINT NOT NULL,     -- its rows in ordain_history
    action_count BIGINT NOT NULL,
    completed_count BIGINT NOT NULL, -- of actions
    due_at BIGINT NOT NULL,          -- the deadline, or the retry of a failed step
    version {key} NOT NULL,
    finished_at BIGINT NOT NULL,     -- when it had ended and had no action left
    error TEXT NOT NULL,             -- of a timer's step or an upgrade
    attempt_count BIGINT NOT NULL,
    snapshot TEXT NOT NULL,
    recent_lines TEXT NOT NULL,      -- the end of the trace, which is not yet in ordain_history
    PRIMARY KEY (machine, id)
){options};
CREATE INDEX ordain_instances_due ON ordain_instances (machine, due_at) WHERE due_at > 0;
CREATE INDEX ordain_instances_live ON ordain_instances (machine, version, id) WHERE finished_at = 0;
CREATE INDEX ordain_instances_finished ON ordain_instances (machine, finished_at) WHERE finished_at > 0;
CREATE INDEX ordain_instances_failing ON ordain_instances (machine, id) WHERE error <> '';

CREATE TABLE ordain_active_states (
    machine {key} NOT NULL,
    state {key} NOT NULL,
    id {key} NOT NULL,
    PRIMARY KEY (machine, state, id)
){options};

CREATE TABLE ordain_history (
    machine {key} NOT NULL,
    id {key} NOT NULL,
    number BIGINT NOT NULL,
    version TEXT NOT NULL,
    lines TEXT NOT NULL,
    PRIMARY KEY (machine, id, number)
){options};

-- The actions and tasks that have not finished.
CREATE TABLE ordain_jobs (
    machine {key} NOT NULL,
    id {key} NOT NULL,
    sequence BIGINT NOT NULL, -- the number of the instance's actions that come before it
    task_id BIGINT NOT NULL,  -- 0 for an action
    kind {key} NOT NULL,
    name TEXT NOT NULL,
    due_at BIGINT NOT NULL,   -- 0 behind an action, and the end of the lease while it runs
    lease TEXT NOT NULL,
    error TEXT NOT NULL,
    attempt_count BIGINT NOT NULL,
    arguments TEXT NOT NULL,
    PRIMARY KEY (machine, id, sequence, task_id)
){options};
CREATE INDEX ordain_jobs_due ON ordain_jobs (machine, kind, due_at) WHERE due_at > 0;
CREATE INDEX ordain_jobs_tasks ON ordain_jobs (machine, id, task_id) WHERE task_id > 0;
CREATE INDEX ordain_jobs_failing ON ordain_jobs (machine, id) WHERE error <> '';

-- The first result of each call that had an idempotency key.
CREATE TABLE ordain_requests (
    machine {key} NOT NULL,
    id {key} NOT NULL,
    request_key {key} NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (machine, id, request_key)
){options};
