-- SIA's team hub. Run it as the database's administrator; running it again changes nothing.
BEGIN;
SET LOCAL client_min_messages = warning;

DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['sia_reader', 'sia_writer'] LOOP
        IF to_regrole(name) IS NULL THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', name);
        END IF;
    END LOOP;
END $$;
GRANT sia_reader TO sia_writer;

CREATE SCHEMA IF NOT EXISTS sia_hub;
CREATE TABLE IF NOT EXISTS sia_hub.hub (version integer NOT NULL);
INSERT INTO sia_hub.hub SELECT 1 WHERE NOT EXISTS (SELECT FROM sia_hub.hub);
DO $$
BEGIN
    IF (SELECT version FROM sia_hub.hub) <> 1 THEN
        RAISE 'This hub has another schema version. Use the SIA that made it.';
    END IF;
END $$;

-- Each row is the latest word of one author on one note or rule, until it is `replaced`. No body withdraws it.
CREATE SEQUENCE IF NOT EXISTS sia_hub.record_number;
CREATE TABLE IF NOT EXISTS sia_hub.record (
    number bigint PRIMARY KEY,
    at timestamptz NOT NULL,
    author text NOT NULL,
    id text NOT NULL CHECK (id ~ '^(note|rule)-.{1,80}$'),
    body json CHECK (octet_length(body::text) <= 300000),
    replaced boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX IF NOT EXISTS record_latest ON sia_hub.record (author, id) WHERE NOT replaced;

CREATE OR REPLACE FUNCTION sia_hub.stamp() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = sia_hub, pg_temp AS $$
DECLARE earlier sia_hub.record;
BEGIN
    -- Held until the commit. Without it a lower number could commit after a reader had passed it.
    PERFORM FROM hub FOR UPDATE;
    SELECT * INTO earlier FROM sia_hub.record WHERE author = session_user::text COLLATE "default"
        AND id = NEW.id AND NOT replaced;
    IF earlier.body::text IS NOT DISTINCT FROM NEW.body::text THEN
        RETURN NULL;
    END IF;
    UPDATE sia_hub.record SET replaced = true, body = NULL WHERE number = earlier.number;
    NEW.number := nextval('record_number');
    NEW.at := clock_timestamp();
    NEW.author := session_user;
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER stamp BEFORE INSERT ON sia_hub.record FOR EACH ROW EXECUTE FUNCTION sia_hub.stamp();

-- `member` is one clone. `folded` is the path as file systems that ignore case see it.
CREATE TABLE IF NOT EXISTS sia_hub.claim (
    project text NOT NULL,
    author text NOT NULL,
    member text NOT NULL,
    path text NOT NULL,
    folded text NOT NULL,
    expires_at timestamptz NOT NULL,
    evicted boolean NOT NULL DEFAULT false
);
CREATE INDEX IF NOT EXISTS claim_by_project ON sia_hub.claim (project);

-- Makes a clone's claims these lots, each whole or not at all, and gives the positions of those that it lost.
CREATE OR REPLACE FUNCTION sia_hub.hold(of_project text, by_member text, lots jsonb) RETURNS SETOF integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = sia_hub, pg_temp AS $$
DECLARE
    lot jsonb;
    place integer := 0;
    ended text[];
BEGIN
    LOCK TABLE claim IN EXCLUSIVE MODE;
    DELETE FROM claim WHERE expires_at <= clock_timestamp();
    WITH own AS (
        DELETE FROM claim WHERE project = of_project AND author = session_user AND member = by_member RETURNING *
    ) SELECT array_agg(folded) INTO ended FROM own WHERE evicted;
    FOR lot IN SELECT jsonb_array_elements(lots) LOOP
        IF (NOT (lot -> 'is_new')::boolean AND lot -> 'paths' ?| ended) OR EXISTS (
            SELECT FROM claim, jsonb_object_keys(lot -> 'paths') wanted
            WHERE project = of_project AND NOT evicted AND NOT (author = session_user AND member = by_member)
                AND (starts_with(wanted || '/', folded || '/') OR starts_with(folded, wanted || '/'))
        ) THEN
            RETURN NEXT place;
        ELSE
            INSERT INTO claim SELECT of_project, session_user, by_member, value, key,
                clock_timestamp() + least((lot -> 'seconds')::integer * interval '1 second', interval '7 days')
            FROM jsonb_each_text(lot -> 'paths');
        END IF;
        place := place + 1;
    END LOOP;
END $$;

-- The row stays, so that its holder learns of it and does not put it back.
CREATE OR REPLACE FUNCTION sia_hub.evict(of_project text, by_member text, folders text[])
RETURNS SETOF sia_hub.claim LANGUAGE sql SECURITY DEFINER SET search_path = sia_hub, pg_temp AS $$
    UPDATE claim SET evicted = true
    WHERE project = of_project AND member <> by_member AND NOT evicted AND expires_at > clock_timestamp()
        AND EXISTS (SELECT FROM unnest(folders) folder WHERE starts_with(folded || '/', folder || '/'))
    RETURNING *
$$;

-- No author and no time. `sender` is a random number, by which new totals take the place of the last.
CREATE TABLE IF NOT EXISTS sia_hub.failure (
    sender text, what text, count integer NOT NULL CHECK (count > 0), PRIMARY KEY (sender, what)
);
CREATE OR REPLACE VIEW sia_hub.failure_totals AS
    SELECT what, sum(count) AS count, count(*) AS senders FROM sia_hub.failure GROUP BY what;
CREATE OR REPLACE FUNCTION sia_hub.report(by_sender text, counts jsonb) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = sia_hub, pg_temp AS $$
    DELETE FROM failure WHERE sender = by_sender;
    INSERT INTO failure SELECT by_sender, key, value::integer FROM jsonb_each_text(counts)
    ON CONFLICT DO NOTHING;
$$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA sia_hub FROM PUBLIC;
GRANT USAGE ON SCHEMA sia_hub TO sia_reader;
GRANT SELECT ON sia_hub.hub, sia_hub.record, sia_hub.claim, sia_hub.failure_totals TO sia_reader;
GRANT INSERT (id, body) ON sia_hub.record TO sia_writer;
GRANT EXECUTE ON FUNCTION sia_hub.hold, sia_hub.evict, sia_hub.report TO sia_writer;
COMMIT;
