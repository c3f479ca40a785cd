-- What schema version 1 stored, for both SQL backends. Later releases must open it, so it never changes.

CREATE TABLE ordain_schema (version BIGINT NOT NULL);
CREATE TABLE ordain_instances (
    machine {key} NOT NULL,
    id {key} NOT NULL,
    token TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    active_states TEXT NOT NULL,
    is_ended BOOLEAN NOT NULL,
    deadline BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    chunk_count BIGINT NOT NULL,
    action_count BIGINT NOT NULL,
    completed_count BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    version {key} NOT NULL,
    finished_at BIGINT NOT NULL,
    error TEXT NOT NULL,
    attempt_count BIGINT NOT NULL,
    snapshot TEXT NOT NULL,
    recent_lines TEXT NOT NULL,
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
CREATE TABLE ordain_jobs (
    machine {key} NOT NULL,
    id {key} NOT NULL,
    sequence BIGINT NOT NULL,
    task_id BIGINT NOT NULL,
    kind {key} NOT NULL,
    name TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    lease TEXT NOT NULL,
    error TEXT NOT NULL,
    attempt_count BIGINT NOT NULL,
    arguments TEXT NOT NULL,
    PRIMARY KEY (machine, id, sequence, task_id)
){options};
CREATE INDEX ordain_jobs_due ON ordain_jobs (machine, kind, due_at) WHERE due_at > 0;
CREATE INDEX ordain_jobs_tasks ON ordain_jobs (machine, id, task_id) WHERE task_id > 0;
CREATE INDEX ordain_jobs_failing ON ordain_jobs (machine, id) WHERE error <> '';
CREATE TABLE ordain_requests (
    machine {key} NOT NULL,
    id {key} NOT NULL,
    request_key {key} NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (machine, id, request_key)
){options};

INSERT INTO ordain_schema VALUES
    (1);
INSERT INTO ordain_instances VALUES
    ('order', 'ended', 'W2K7G72ZJOSZ4O4B4NUIC74P32', 1799419116690300, 'cancelled', 'cancelled', TRUE, 0, 1799419116788431, 0, 1, 1, 0, 'da61294b7535e46e', 1799419116819115, '', 0, '{"version":2,"machine":"order","state":"cancelled","params":{"account":"live","max-retries":1},"vars":{"address":null,"amount":0,"cause":null,"note":null,"receipt":null,"retries":0},"timers":{}}', '{"params":{"max-retries":1},"actions":[],"state":"placed","time":"2027-01-08T14:38:36.6903Z","id":"ended"}
{"event":"cancel","actions":["void"],"state":"cancelled","time":"2027-01-08T14:38:36.788431Z","id":"ended"}
'),
    ('order', 'failing', 'TOKEN', 1799419116683851, 'processing', 'processing payment charging warehouse picking', FALSE, 0, 1799419116708744, 0, 2, 0, 0, 'da61294b7535e46e', 0, '', 0, '{"version":2,"machine":"order","state":"processing","states":["charging","picking"],"params":{"account":"live","max-retries":1},"vars":{"address":null,"amount":5,"cause":null,"note":"failing","receipt":null,"retries":0},"timers":{},"tasks":{"charge":1},"last-task-id":1,"task-args":{"charge":{"amount":5}}}', '{"params":{"max-retries":1},"actions":[],"state":"placed","time":"2027-01-08T14:38:36.683851Z","id":"failing"}
{"event":"annotate","actions":["record"],"state":"placed","time":"2027-01-08T14:38:36.698284Z","id":"failing"}
{"event":"pay","with":{"amount":5},"guards":[{"name":"is-allowed","answer":true}],"actions":["reserve"],"args":[{"amount":5}],"vars":{"amount":5},"state":"processing","states":["charging","picking"],"time":"2027-01-08T14:38:36.708744Z","id":"failing"}
'),
    ('order', 'held', '7O64RCXOVTLYHYUILYTMQPATST', 1799419116686326, 'held', 'held', FALSE, 0, 1799419116772655, 1, 1, 1, 0, 'da61294b7535e46e', 0, '', 0, '{"version":2,"machine":"order","state":"held","history":{"previous":["paid","picking"]},"params":{"account":"live","max-retries":1},"vars":{"address":{"Name":"depot","VerifiedAt":"0001-01-01T00:00:00Z"},"amount":7,"cause":null,"note":null,"receipt":"r-7","retries":0},"timers":{},"last-task-id":1}', ''),
    ('order', 'overdue', '43ULQ6MMMYDUQ6JX4J77RAF2J7', 1799419116826495, 'placed', 'placed', FALSE, 1799419117826495, 1799419116826495, 0, 0, 0, 1799419117826495, 'da61294b7535e46e', 0, '', 0, '{"version":2,"machine":"order","state":"placed","params":{"account":"sandbox","max-retries":1},"vars":{"address":null,"amount":0,"cause":null,"note":null,"receipt":null,"retries":0},"timers":{"expiry":"2027-01-08T14:38:38.826495Z","reminder":"2027-01-08T14:38:37.826495Z"},"durations":{"expiry":"2s","reminder":"1s"}}', '{"params":{"max-retries":1},"actions":[],"state":"placed","time":"2027-01-08T14:38:36.826495Z","id":"overdue"}
');
INSERT INTO ordain_active_states VALUES
    ('order', 'cancelled', 'ended'),
    ('order', 'charging', 'failing'),
    ('order', 'held', 'held'),
    ('order', 'payment', 'failing'),
    ('order', 'picking', 'failing'),
    ('order', 'placed', 'overdue'),
    ('order', 'processing', 'failing'),
    ('order', 'warehouse', 'failing');
INSERT INTO ordain_history VALUES
    ('order', 'held', 1, 'da61294b7535e46e', '{"params":{"max-retries":1},"actions":[],"state":"placed","time":"2027-01-08T14:38:36.686326Z","id":"held"}
{"event":"pay","with":{"amount":7},"guards":[{"name":"is-allowed","answer":true}],"actions":["reserve"],"args":[{"amount":7}],"vars":{"amount":7},"state":"processing","states":["charging","picking"],"time":"2027-01-08T14:38:36.717503Z","id":"held"}
{"event":"charge-succeeded","actions":[],"state":"processing","states":["paid","picking"],"time":"2027-01-08T14:38:36.764661Z","id":"held"}
{"event":"hold","actions":[],"state":"held","time":"2027-01-08T14:38:36.772655Z","id":"held"}
');
INSERT INTO ordain_jobs VALUES
    ('order', 'failing', 0, 0, 'action', 'record', 1799419116841123, '', 'service down', 3, '{"text":"failing"}'),
    ('order', 'failing', 1, 0, 'action', 'reserve', 0, '', '', 0, '{"amount":5}'),
    ('order', 'failing', 2, 1, 'task', 'charge', 0, '', '', 0, '');
INSERT INTO ordain_requests VALUES
    ('order', 'failing', 'annotate key', '{"fingerprint":"vIQK1HqTy2bQtMVw"}'),
    ('order', 'failing', 'pack key', '{"fingerprint":"47DEQpj8HBSa+/TI","refusal":{"Machine":"order","State":"placed","Event":"pack","Reason":"no handler","Detail":""}}');
