-- Sets up an empty database. One statement, so that it is atomic and a paused replica holds no lock.
DO $setup$ BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('alibi: schema'));

    IF current_schema() IS NULL THEN
        EXECUTE format('CREATE SCHEMA IF NOT EXISTS %I',
                       (parse_ident(split_part(current_setting('search_path'), ',', 1)))[1]);
    END IF;
    IF EXISTS (SELECT FROM pg_tables
               WHERE schemaname = current_schema() AND tablename = 'alibi_format') THEN
        RETURN;
    END IF;

    CREATE TABLE alibi_format (version integer NOT NULL);
    INSERT INTO alibi_format VALUES (1);

    -- The queue's rows come and go at a rate that has nothing to do with the table's size.
    CREATE TABLE alibi_records (key bytea PRIMARY KEY, value bytea NOT NULL)
        WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000);

    -- Applies a batch, or returns false if a precondition fails. A null value stands for no row.
    CREATE FUNCTION alibi_commit(
        expected_keys bytea[], expected_values bytea[],
        written_keys bytea[], written_values bytea[],
        durable boolean
    ) RETURNS boolean LANGUAGE plpgsql AS $commit$ BEGIN
        -- Waits for an import before reading anything.
        LOCK TABLE alibi_records IN ROW EXCLUSIVE MODE;

        -- A row lock cannot cover an absent row. Taking these in order rules out deadlocks.
        PERFORM pg_advisory_xact_lock('alibi_records'::regclass::oid::integer, bucket)
        FROM (SELECT DISTINCT hashtext(encode(key, 'hex')) & 2047 AS bucket
              FROM unnest(expected_keys || written_keys) AS key ORDER BY bucket) AS buckets;

        IF EXISTS (SELECT FROM unnest(expected_keys, expected_values) AS expected (key, value)
                   WHERE expected.value IS DISTINCT FROM
                       (SELECT value FROM alibi_records WHERE key = expected.key)) THEN
            RETURN false;
        END IF;

        IF NOT durable THEN
            SET LOCAL synchronous_commit = off;
        ELSIF current_setting('synchronous_commit') = 'off' THEN
            SET LOCAL synchronous_commit = on;
        END IF;

        DELETE FROM alibi_records WHERE key = ANY (ARRAY(
            SELECT key FROM unnest(written_keys, written_values) AS written (key, value)
            WHERE value IS NULL));
        INSERT INTO alibi_records
            SELECT * FROM unnest(written_keys, written_values) AS written (key, value)
            WHERE value IS NOT NULL
            ON CONFLICT (key) DO UPDATE SET value = excluded.value;
        RETURN true;
    END $commit$;
END $setup$;
