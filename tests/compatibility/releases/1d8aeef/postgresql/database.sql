SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dbos;
CREATE FUNCTION dbos.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text, object_name text DEFAULT NULL::text, object_id text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN
    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    IF (object_name IS NULL) != (object_id IS NULL) THEN
        RAISE EXCEPTION 'object_name and object_id must be given together';
    END IF;
    IF object_name = '' OR object_id = '' THEN
        RAISE EXCEPTION 'object_name and object_id cannot be empty strings';
    END IF;
    IF object_name IS NOT NULL AND (class_name IS NOT NULL OR config_name IS NOT NULL) THEN
        RAISE EXCEPTION 'object_name and object_id cannot be combined with class_name or config_name';
    END IF;
    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;
    INSERT INTO "dbos".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;
    INSERT INTO "dbos".workflow_input (
        workflow_uuid, inputs
    ) VALUES (
        v_workflow_id, v_serialized_inputs
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;
    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION dbos.notifications_function() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    payload text := NEW.destination_uuid || '::' || NEW.topic;
BEGIN
    PERFORM pg_notify('dbos_notifications_channel', payload);
    RETURN NEW;
END;
$$;
CREATE FUNCTION dbos.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_topic TEXT := COALESCE(topic, '__null__topic__');
    v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
BEGIN
    INSERT INTO "dbos".notifications (
        destination_uuid, topic, message, message_uuid, serialization
    ) VALUES (
        destination_id, v_topic, message, v_message_id, 'portable_json'
    )
    ON CONFLICT (message_uuid) DO NOTHING;
    UPDATE "dbos".workflow_status
    -- Status is tested in SET, not WHERE, so the planner cannot scan idx_workflow_status_suspended.
    SET delay_until_epoch_ms = CASE WHEN status = 'SUSPENDED' THEN 0 ELSE delay_until_epoch_ms END
    WHERE workflow_uuid = destination_id
        AND suspend_key = v_topic;
EXCEPTION
    WHEN foreign_key_violation THEN
        RAISE EXCEPTION 'DBOS non-existent workflow'
            USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                ERRCODE = 'foreign_key_violation';
END;
$$;
CREATE FUNCTION public.refuse_event_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION 'the event log is append-only'; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dbos.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text
);
CREATE TABLE dbos.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE dbos.durable_object_state (
    application_name text NOT NULL,
    object_name text NOT NULL,
    object_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE dbos.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE dbos.notifications (
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE dbos.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE dbos.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text,
    object_name text,
    object_id text,
    queue_partition_key text
);
CREATE TABLE dbos.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text,
    suspend_key text,
    archive_pending boolean,
    result_waiter_ids text[],
    object_name text,
    object_id text
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.artifact (
    id integer NOT NULL,
    build_id integer NOT NULL,
    name character varying NOT NULL,
    sha256 character varying NOT NULL,
    size bigint NOT NULL,
    package character varying,
    version character varying,
    file_count integer NOT NULL
);
CREATE SEQUENCE public.artifact_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.artifact_id_seq OWNED BY public.artifact.id;
CREATE TABLE public.audit (
    id integer NOT NULL,
    old_id integer,
    new_id integer NOT NULL,
    gates boolean NOT NULL,
    depth character varying(16) NOT NULL,
    status character varying(16) NOT NULL,
    waiting boolean NOT NULL,
    progress character varying,
    error character varying,
    verdict character varying,
    breaks integer,
    warnings integer,
    created_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    release character varying(16),
    changelog_id integer,
    toolchain character varying DEFAULT 'default'::character varying NOT NULL,
    worker character varying,
    project_id integer
);
CREATE SEQUENCE public.audit_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.audit_report (
    audit_id integer NOT NULL,
    document json NOT NULL
);
CREATE TABLE public.build (
    id integer NOT NULL,
    project_id integer NOT NULL,
    line character varying NOT NULL,
    label character varying NOT NULL,
    origin character varying(16) NOT NULL,
    status character varying(16) NOT NULL,
    error character varying,
    ref character varying,
    gpu_targets json,
    commit character varying,
    toolchain character varying,
    seconds double precision,
    progress character varying,
    attempt character varying,
    log_sha256 character varying,
    created_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    pinned_at timestamp with time zone,
    released_at timestamp with time zone,
    release character varying(16),
    changelog_id integer,
    recipe json,
    worker character varying,
    pruned_at timestamp with time zone,
    released_by character varying
);
CREATE TABLE public.build_detail (
    build_id integer NOT NULL,
    units json NOT NULL,
    tests json NOT NULL,
    provenance json
);
CREATE TABLE public.build_figures (
    build_id integer NOT NULL,
    project_id integer NOT NULL,
    line character varying NOT NULL,
    "position" integer NOT NULL,
    previous_id integer,
    headers integer NOT NULL,
    package_bytes bigint NOT NULL
);
CREATE SEQUENCE public.build_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.build_id_seq OWNED BY public.build.id;
CREATE TABLE public.changelog (
    id integer NOT NULL,
    text character varying NOT NULL
);
CREATE SEQUENCE public.changelog_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.changelog_id_seq OWNED BY public.changelog.id;
CREATE TABLE public.event (
    id integer NOT NULL,
    at timestamp with time zone NOT NULL,
    actor character varying NOT NULL,
    action character varying(16) NOT NULL,
    project_id integer,
    build_id integer,
    summary character varying NOT NULL
);
CREATE SEQUENCE public.event_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.event_id_seq OWNED BY public.event.id;
CREATE TABLE public.header_removal (
    audit_id integer NOT NULL,
    header character varying NOT NULL,
    finding character varying NOT NULL,
    fate character varying NOT NULL,
    replacements json NOT NULL
);
CREATE TABLE public.header_run (
    project_id integer NOT NULL,
    header character varying NOT NULL,
    first_id integer NOT NULL,
    line character varying NOT NULL,
    dropped_id integer
);
CREATE TABLE public.kernel_row (
    audit_id integer NOT NULL,
    rank integer NOT NULL,
    kernel character varying NOT NULL,
    target character varying NOT NULL,
    old json NOT NULL,
    new json NOT NULL
);
CREATE TABLE public.kernel_tally (
    audit_id integer NOT NULL,
    target character varying NOT NULL,
    compared integer NOT NULL,
    changed integer NOT NULL
);
CREATE TABLE public.log_chunk (
    build_id integer NOT NULL,
    start bigint NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.package_file (
    artifact_id integer NOT NULL,
    "position" integer NOT NULL,
    path character varying NOT NULL,
    type character varying NOT NULL,
    size bigint
);
CREATE TABLE public.project (
    id integer NOT NULL,
    name character varying NOT NULL,
    depth character varying(16) NOT NULL,
    compile json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    recipe json DEFAULT '{}'::json NOT NULL
);
CREATE SEQUENCE public.project_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.project_id_seq OWNED BY public.project.id;
CREATE TABLE public.request_key (
    scope character varying NOT NULL,
    key character varying NOT NULL,
    fingerprint character varying NOT NULL,
    row_id integer NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.token (
    id integer NOT NULL,
    name character varying NOT NULL,
    role character varying(16) NOT NULL,
    sha256 character varying NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    project_id integer,
    expires_at timestamp with time zone
);
CREATE SEQUENCE public.token_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.token_id_seq OWNED BY public.token.id;
CREATE TABLE public.waiver (
    id integer NOT NULL,
    project_id integer NOT NULL,
    baseline_id integer NOT NULL,
    finding character varying NOT NULL,
    reason character varying NOT NULL,
    author character varying NOT NULL,
    expires date,
    lapsed boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    revoked_by character varying
);
CREATE SEQUENCE public.waiver_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.waiver_id_seq OWNED BY public.waiver.id;
CREATE TABLE public.watch (
    id integer NOT NULL,
    project_id integer NOT NULL,
    line character varying NOT NULL,
    repository character varying NOT NULL,
    interval_seconds integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    polled_at timestamp with time zone,
    error character varying
);
CREATE SEQUENCE public.watch_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.watch_id_seq OWNED BY public.watch.id;
CREATE TABLE public.watched_build (
    watch_id integer NOT NULL,
    fingerprint character varying NOT NULL,
    build_id integer,
    error character varying
);
CREATE TABLE public.worker (
    id character varying NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    toolchains json DEFAULT '{}'::json NOT NULL,
    version character varying,
    alive_until timestamp with time zone DEFAULT '2000-01-01 00:00:00+00'::timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.artifact ALTER COLUMN id SET DEFAULT nextval('public.artifact_id_seq'::regclass);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.build ALTER COLUMN id SET DEFAULT nextval('public.build_id_seq'::regclass);
ALTER TABLE ONLY public.changelog ALTER COLUMN id SET DEFAULT nextval('public.changelog_id_seq'::regclass);
ALTER TABLE ONLY public.event ALTER COLUMN id SET DEFAULT nextval('public.event_id_seq'::regclass);
ALTER TABLE ONLY public.project ALTER COLUMN id SET DEFAULT nextval('public.project_id_seq'::regclass);
ALTER TABLE ONLY public.token ALTER COLUMN id SET DEFAULT nextval('public.token_id_seq'::regclass);
ALTER TABLE ONLY public.waiver ALTER COLUMN id SET DEFAULT nextval('public.waiver_id_seq'::regclass);
ALTER TABLE ONLY public.watch ALTER COLUMN id SET DEFAULT nextval('public.watch_id_seq'::regclass);
INSERT INTO dbos.application_versions VALUES ('03cc3036-3dab-44ce-b849-f2a5fa34df4d', '1', 1798319306052, 1798319306052, 'hipship');
INSERT INTO dbos.dbos_migrations VALUES (142);
INSERT INTO dbos.operation_outputs VALUES ('audit-1', 1, 'run_audit', 'null', NULL, NULL, 1798319307585, 1798319308472, 'portable_json', 'hipship', 1798319308476);
INSERT INTO dbos.operation_outputs VALUES ('audit-2', 1, 'run_audit', 'null', NULL, NULL, 1798319308877, 1798319309518, 'portable_json', 'hipship', 1798319309520);
INSERT INTO dbos.operation_outputs VALUES ('audit-3', 1, 'run_audit', 'null', NULL, NULL, 1798319310396, 1798319311321, 'portable_json', 'hipship', 1798319311323);
INSERT INTO dbos.queues VALUES ('c7635af9-5a72-49ad-9e68-2a0c5e96a69c', 'compile', NULL, 1, NULL, NULL, true, false, 0.2, 1798319306326, 1798319306323, 'hipship', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('b8519706-0a0b-458d-856d-dd86f8643993', 'quick', NULL, 2, NULL, NULL, true, false, 0.2, 1798319306365, 1798319306362, 'hipship', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('fd995f0f-5306-4a22-a7bb-892ce410728d', 'build', NULL, 1, NULL, NULL, true, false, 0.2, 1798319306389, 1798319306387, 'hipship', NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_input VALUES ('audit-1', '{"namedArgs":{},"positionalArgs":[1]}', 1798319307394);
INSERT INTO dbos.workflow_input VALUES ('audit-2', '{"namedArgs":{},"positionalArgs":[2]}', 1798319308823);
INSERT INTO dbos.workflow_input VALUES ('audit-3', '{"namedArgs":{},"positionalArgs":[3]}', 1798319310333);
INSERT INTO dbos.workflow_input VALUES ('audit-4', '{"namedArgs":{},"positionalArgs":[4]}', 1798319316553);
INSERT INTO dbos.workflow_input VALUES ('build-4', '{"namedArgs":{},"positionalArgs":[4]}', 1798319316629);
INSERT INTO dbos.workflow_output VALUES ('audit-1', 'null', NULL, 1798319308495);
INSERT INTO dbos.workflow_output VALUES ('audit-2', 'null', NULL, 1798319309524);
INSERT INTO dbos.workflow_output VALUES ('audit-3', 'null', NULL, 1798319311334);
INSERT INTO dbos.workflow_status VALUES ('audit-1', 'SUCCESS', 'audit', NULL, NULL, NULL, NULL, NULL, NULL, 'vm-284bc14e', 1798319307392, 1798319308495, '1', NULL, NULL, NULL, 1, 'quick', NULL, NULL, NULL, 1798319307512, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798319308495, 'null', NULL, NULL, false, 'hipship', 'f9f65987-b850-419e-a266-046be6768ea5', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('audit-2', 'SUCCESS', 'audit', NULL, NULL, NULL, NULL, NULL, NULL, 'vm-284bc14e', 1798319308822, 1798319309524, '1', NULL, NULL, NULL, 1, 'quick', NULL, NULL, NULL, 1798319308867, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798319309524, 'null', NULL, NULL, false, 'hipship', '1f466615-c52a-43ad-82da-7293e2ae3a62', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('audit-3', 'SUCCESS', 'audit', NULL, NULL, NULL, NULL, NULL, NULL, 'vm-284bc14e', 1798319310332, 1798319311334, '1', NULL, NULL, NULL, 1, 'quick', NULL, NULL, NULL, 1798319310356, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798319311334, 'null', NULL, NULL, false, 'hipship', '577280dc-5102-4260-912f-067f26f42c06', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('audit-4', 'ENQUEUED', 'audit', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798319316548, 1798319316548, '1', NULL, NULL, NULL, 0, 'quick', NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'hipship', '9579bf88-e415-4222-badb-c9b3a9b5c636', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('build-4', 'ENQUEUED', 'build', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798319316626, 1798319316626, '1', NULL, NULL, NULL, 0, 'build', NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'hipship', '7baa77cd-2621-4d45-b003-2eae8980ae3f', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.alembic_version VALUES ('0004');
INSERT INTO public.artifact VALUES (1, 1, 'lib-1.0.0.tar.gz', '765c3389fa330088dbebf5221a42b978eeeedd8db05d0d994d9316c7957bc9d9', 179, 'lib', '1.0.0', 4);
INSERT INTO public.artifact VALUES (2, 2, 'lib-1.0.1.tar.gz', 'b60a869fcd81f95c45e8d8cee07fe76e5840e8ebb0f450632efa91a84aac9af6', 168, 'lib', '1.0.1', 3);
INSERT INTO public.artifact VALUES (3, 3, 'lib-1.0.2.tar.gz', '17a7d638ac4cff48d8ec8f087e40b92b5b5d037cabc14626ed4ca729e3cff7ce', 156, 'lib', '1.0.2', 2);
INSERT INTO public.audit VALUES (1, NULL, 1, true, 'static', 'succeeded', false, NULL, NULL, 'pass', 0, 0, '2026-12-26 21:08:27.337125+00', '2026-12-26 21:08:27.602006+00', '2026-12-26 21:08:28.42346+00', NULL, NULL, 'default', 'vm-284bc14e', 1);
INSERT INTO public.audit VALUES (2, 1, 2, true, 'static', 'succeeded', false, NULL, NULL, 'pass', 0, 0, '2026-12-26 21:08:28.7972+00', '2026-12-26 21:08:28.884919+00', '2026-12-26 21:08:29.457745+00', NULL, NULL, 'default', 'vm-284bc14e', 1);
INSERT INTO public.audit VALUES (3, 2, 1, false, 'static', 'succeeded', false, NULL, NULL, 'pass', 0, 1, '2026-12-26 21:08:30.317413+00', '2026-12-26 21:08:30.412849+00', '2026-12-26 21:08:31.272866+00', NULL, NULL, 'default', 'vm-284bc14e', 1);
INSERT INTO public.audit VALUES (4, 1, 3, true, 'static', 'queued', false, NULL, NULL, NULL, NULL, NULL, '2026-12-26 21:08:36.467685+00', NULL, NULL, NULL, NULL, 'default', NULL, 1);
INSERT INTO public.audit_report VALUES (1, '{"schema": 1, "verdict": "pass", "reason": "No break was found.", "depth": "static", "old": null, "new": {"label": "lib-1.0.0.tar.gz", "packages": [{"name": "lib", "version": "1.0.0"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 4, "headers": 4}, "release": "patch", "release_reason": "assumed, since no version says otherwise", "risk": null, "changelog": "", "notes": [], "checks": [{"id": "sides", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "package-conflicts", "status": "ran", "reason": null, "required": true}, {"id": "headers-removed", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "files-removed", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "files-changed", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "successors", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "includes", "status": "ran", "reason": null, "required": true}, {"id": "declarations", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "blast-radius", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "binaries", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "definitions", "status": "skipped", "reason": "the release does not hold both headers and libraries", "required": false}, {"id": "symbols", "status": "skipped", "reason": "there are no libraries", "required": false}, {"id": "gpu-targets", "status": "skipped", "reason": "there is no GPU code", "required": false}, {"id": "kernel-cost", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "sizes", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "type-layouts", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "build-paths", "status": "ran", "reason": null, "required": true}, {"id": "cmake-targets", "status": "skipped", "reason": "no CMake target is exported", "required": false}, {"id": "dangling-links", "status": "ran", "reason": null, "required": true}, {"id": "package-relations", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "unowned-folders", "status": "skipped", "reason": "only RPMs leave folders behind", "required": false}, {"id": "source", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "headers-compile", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "restore", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "witnesses", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "linking", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "cmake-consumer", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "fixes", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "consumers", "status": "skipped", "reason": "there is no earlier build", "required": false}], "findings": [], "header_status": []}');
INSERT INTO public.audit_report VALUES (2, '{"schema": 1, "verdict": "pass", "reason": "Every break is excused (1 waived).", "depth": "static", "old": {"label": "lib-1.0.0.tar.gz", "packages": [{"name": "lib", "version": "1.0.0"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 4, "headers": 4}, "new": {"label": "lib-1.0.1.tar.gz", "packages": [{"name": "lib", "version": "1.0.1"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 3, "headers": 3}, "release": "patch", "release_reason": "inferred from 1.0.0 to 1.0.1", "risk": {"level": "medium", "reasons": ["3 headers changed; with their includers, that is 3 of 3 (100%).", "1 header removed."]}, "changelog": "## lib 1.0.1\n\n### Removed\n\n* Removed `lib/b.hpp`. It has no replacement.\n", "notes": [], "checks": [{"id": "sides", "status": "ran", "reason": null, "required": true}, {"id": "package-conflicts", "status": "ran", "reason": null, "required": true}, {"id": "headers-removed", "status": "ran", "reason": null, "required": true}, {"id": "files-removed", "status": "ran", "reason": null, "required": true}, {"id": "files-changed", "status": "ran", "reason": null, "required": true}, {"id": "successors", "status": "ran", "reason": null, "required": true}, {"id": "includes", "status": "ran", "reason": null, "required": true}, {"id": "declarations", "status": "ran", "reason": null, "required": true}, {"id": "blast-radius", "status": "ran", "reason": null, "required": true}, {"id": "binaries", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "definitions", "status": "skipped", "reason": "the release does not hold both headers and libraries", "required": false}, {"id": "symbols", "status": "skipped", "reason": "there are no libraries", "required": false}, {"id": "gpu-targets", "status": "skipped", "reason": "there is no GPU code", "required": false}, {"id": "kernel-cost", "status": "skipped", "reason": "there are no kernels", "required": false}, {"id": "sizes", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "type-layouts", "status": "skipped", "reason": "no shared library changed", "required": false}, {"id": "build-paths", "status": "ran", "reason": null, "required": true}, {"id": "cmake-targets", "status": "skipped", "reason": "no CMake target is exported", "required": false}, {"id": "dangling-links", "status": "ran", "reason": null, "required": true}, {"id": "package-relations", "status": "skipped", "reason": "needs RPMs on both sides, or DEBs on both", "required": false}, {"id": "unowned-folders", "status": "skipped", "reason": "only RPMs leave folders behind", "required": false}, {"id": "source", "status": "skipped", "reason": "no source tree was given (--source)", "required": false}, {"id": "headers-compile", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "restore", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "witnesses", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "linking", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "cmake-consumer", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "fixes", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "consumers", "status": "skipped", "reason": "no consumer''s source was given (--consumer)", "required": false}], "findings": [{"id": "aafb9e02e972", "kind": "header-removed", "severity": "break", "subject": "lib/b.hpp", "message": "Removed, and nothing took its place.", "remedy": "Restore it, or say in the changelog that it is gone.", "caused_by": null, "details": {"fate": "gone", "replacements": []}, "excuse": {"kind": "waived", "reason": "Nobody includes \u201cit\u201d, says Jos\u00e9.", "author": "admin", "expires": "2999-01-01"}}, {"id": "d158597d33eb", "kind": "declaration-removed", "severity": "break", "subject": "b", "message": "The function was removed.", "remedy": "Restore it, or deprecate it first.", "caused_by": "aafb9e02e972", "details": {"header": "lib/b.hpp", "line": 3, "what": "function", "old": "int b()"}, "excuse": {"kind": "waived", "reason": "Nobody includes \u201cit\u201d, says Jos\u00e9.", "author": "admin", "expires": "2999-01-01"}}, {"id": "f634d7676669", "kind": "header-changed", "severity": "info", "subject": "lib/a.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}, {"id": "8dcbb8377858", "kind": "header-changed", "severity": "info", "subject": "lib/c.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}, {"id": "2ae40ea06b10", "kind": "header-changed", "severity": "info", "subject": "lib/d.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}], "header_status": []}');
INSERT INTO public.audit_report VALUES (3, '{"schema": 1, "verdict": "pass", "reason": "No break was found.", "depth": "static", "old": {"label": "lib-1.0.1.tar.gz", "packages": [{"name": "lib", "version": "1.0.1"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 3, "headers": 3}, "new": {"label": "lib-1.0.0.tar.gz", "packages": [{"name": "lib", "version": "1.0.0"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 4, "headers": 4}, "release": "patch", "release_reason": "assumed, since the version goes down from 1.0.1 to 1.0.0", "risk": {"level": "low", "reasons": ["3 headers changed; with their includers, that is 3 of 4 (75%)."]}, "changelog": "", "notes": [], "checks": [{"id": "sides", "status": "ran", "reason": null, "required": true}, {"id": "package-conflicts", "status": "ran", "reason": null, "required": true}, {"id": "headers-removed", "status": "ran", "reason": null, "required": true}, {"id": "files-removed", "status": "ran", "reason": null, "required": true}, {"id": "files-changed", "status": "ran", "reason": null, "required": true}, {"id": "successors", "status": "ran", "reason": null, "required": true}, {"id": "includes", "status": "ran", "reason": null, "required": true}, {"id": "declarations", "status": "ran", "reason": null, "required": true}, {"id": "blast-radius", "status": "ran", "reason": null, "required": true}, {"id": "binaries", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "definitions", "status": "skipped", "reason": "the release does not hold both headers and libraries", "required": false}, {"id": "symbols", "status": "skipped", "reason": "there are no libraries", "required": false}, {"id": "gpu-targets", "status": "skipped", "reason": "there is no GPU code", "required": false}, {"id": "kernel-cost", "status": "skipped", "reason": "there are no kernels", "required": false}, {"id": "sizes", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "type-layouts", "status": "skipped", "reason": "no shared library changed", "required": false}, {"id": "build-paths", "status": "ran", "reason": null, "required": true}, {"id": "cmake-targets", "status": "skipped", "reason": "no CMake target is exported", "required": false}, {"id": "dangling-links", "status": "ran", "reason": null, "required": true}, {"id": "package-relations", "status": "skipped", "reason": "needs RPMs on both sides, or DEBs on both", "required": false}, {"id": "unowned-folders", "status": "skipped", "reason": "only RPMs leave folders behind", "required": false}, {"id": "source", "status": "skipped", "reason": "no source tree was given (--source)", "required": false}, {"id": "headers-compile", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "restore", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "witnesses", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "linking", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "cmake-consumer", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "fixes", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "consumers", "status": "skipped", "reason": "no consumer''s source was given (--consumer)", "required": false}], "findings": [{"id": "c0bbd211e91c", "kind": "sides-swapped", "severity": "warning", "subject": "inputs", "message": "The sides may be swapped: the old one is 1.0.1 and the new one 1.0.0.", "remedy": "Give the old release first.", "caused_by": null, "details": {}, "excuse": null}, {"id": "b760fb382230", "kind": "header-added", "severity": "info", "subject": "lib/b.hpp", "message": "New header.", "remedy": "", "caused_by": null, "details": {}, "excuse": null}, {"id": "f634d7676669", "kind": "header-changed", "severity": "info", "subject": "lib/a.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}, {"id": "8dcbb8377858", "kind": "header-changed", "severity": "info", "subject": "lib/c.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}, {"id": "2ae40ea06b10", "kind": "header-changed", "severity": "info", "subject": "lib/d.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}], "header_status": []}');
INSERT INTO public.build VALUES (2, 1, 'main', '1.0.1', 'uploaded', 'succeeded', NULL, NULL, 'null', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26 21:08:28.76289+00', NULL, '2026-12-26 21:08:28.797396+00', NULL, '2026-12-26 21:08:30.069066+00', NULL, NULL, NULL, NULL, NULL, 'admin');
INSERT INTO public.build VALUES (1, 1, 'main', '1.0.0', 'uploaded', 'succeeded', NULL, NULL, 'null', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26 21:08:27.234817+00', NULL, '2026-12-26 21:08:27.337348+00', '2026-12-26 21:08:30.182219+00', '2026-12-26 21:08:28.664914+00', NULL, NULL, NULL, NULL, NULL, 'admin');
INSERT INTO public.build VALUES (3, 1, 'main', '1.0.2', 'uploaded', 'succeeded', NULL, NULL, 'null', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26 21:08:36.385685+00', NULL, '2026-12-26 21:08:36.467967+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.build VALUES (4, 2, 'main', '1.0.0', 'built', 'queued', NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26 21:08:36.621242+00', NULL, NULL, NULL, NULL, NULL, NULL, '{"source": "/proc/self/cwd/source", "ref": null, "refs": ["*"], "subfolder": null, "cmake_options": [], "preset": null, "toolchain": "default", "hip_as_cxx": false, "readable": [], "gpu_targets": [], "empty_targets": "stub", "mixed_targets": false, "build_targets": [], "prefix": "/opt/rocm", "formats": ["tar"], "tests": null, "timeout_seconds": 43200}', NULL, NULL, NULL);
INSERT INTO public.build_figures VALUES (1, 1, 'main', 0, NULL, 4, 179);
INSERT INTO public.build_figures VALUES (2, 1, 'main', 1, 1, 3, 168);
INSERT INTO public.build_figures VALUES (3, 1, 'main', 2, 2, 2, 156);
INSERT INTO public.event VALUES (1, '2026-12-26 21:08:19.889424+00', '(command line)', 'token-created', NULL, NULL, 'Created the admin token admin');
INSERT INTO public.event VALUES (2, '2026-12-26 21:08:26.729343+00', 'admin', 'project-created', 1, NULL, 'Created the project lib');
INSERT INTO public.event VALUES (3, '2026-12-26 21:08:26.782433+00', 'admin', 'project-created', 2, NULL, 'Created the project built');
INSERT INTO public.event VALUES (4, '2026-12-26 21:08:26.98955+00', 'admin', 'token-created', 1, NULL, 'Created the ci token pipeline');
INSERT INTO public.event VALUES (5, '2026-12-26 21:08:27.066787+00', 'admin', 'token-created', NULL, NULL, 'Created the manager token former');
INSERT INTO public.event VALUES (6, '2026-12-26 21:08:27.152961+00', 'admin', 'token-revoked', NULL, NULL, 'Revoked the token former');
INSERT INTO public.event VALUES (7, '2026-12-26 21:08:27.395102+00', 'admin', 'build-uploaded', 1, 1, 'Uploaded 1.0.0 to the line main');
INSERT INTO public.event VALUES (8, '2026-12-26 21:08:28.667531+00', 'admin', 'build-released', 1, 1, 'Released 1.0.0');
INSERT INTO public.event VALUES (9, '2026-12-26 21:08:28.823146+00', 'admin', 'build-uploaded', 1, 2, 'Uploaded 1.0.1 to the line main');
INSERT INTO public.event VALUES (10, '2026-12-26 21:08:29.632085+00', 'admin', 'waiver-created', 1, 1, 'Waived header-removed:lib/b.hpp against 1.0.0: Nobody includes “it”, says José.');
INSERT INTO public.event VALUES (11, '2026-12-26 21:08:29.789871+00', 'admin', 'waiver-created', 1, 1, 'Waived header-removed:lib/c.hpp against 1.0.0: Nobody includes “it”, says José.');
INSERT INTO public.event VALUES (12, '2026-12-26 21:08:29.931706+00', 'admin', 'waiver-revoked', 1, 1, 'Revoked the waiver of header-removed:lib/c.hpp against 1.0.0');
INSERT INTO public.event VALUES (13, '2026-12-26 21:08:30.071026+00', 'admin', 'build-released', 1, 2, 'Released 1.0.1');
INSERT INTO public.event VALUES (14, '2026-12-26 21:08:30.187917+00', 'admin', 'build-pinned', 1, 1, 'Pinned 1.0.0 as the baseline of main');
INSERT INTO public.event VALUES (15, '2026-12-26 21:08:30.332833+00', 'admin', 'audit-requested', 1, 1, 'Compared 1.0.0 with 1.0.1, in audit 3');
INSERT INTO public.event VALUES (16, '2026-12-26 21:08:36.554746+00', 'admin', 'build-uploaded', 1, 3, 'Uploaded 1.0.2 to the line main');
INSERT INTO public.event VALUES (17, '2026-12-26 21:08:36.634519+00', 'admin', 'build-started', 2, 4, 'Started 1.0.0 on the line main');
INSERT INTO public.header_removal VALUES (2, 'lib/b.hpp', 'aafb9e02e972', 'gone', '[]');
INSERT INTO public.header_run VALUES (1, 'lib/d.hpp', 1, 'main', NULL);
INSERT INTO public.header_run VALUES (1, 'lib/a.hpp', 1, 'main', NULL);
INSERT INTO public.header_run VALUES (1, 'lib/b.hpp', 1, 'main', 2);
INSERT INTO public.header_run VALUES (1, 'lib/c.hpp', 1, 'main', 3);
INSERT INTO public.package_file VALUES (1, 0, '/usr/include/lib/a.hpp', 'file', 31);
INSERT INTO public.package_file VALUES (1, 1, '/usr/include/lib/b.hpp', 'file', 31);
INSERT INTO public.package_file VALUES (1, 2, '/usr/include/lib/c.hpp', 'file', 31);
INSERT INTO public.package_file VALUES (1, 3, '/usr/include/lib/d.hpp', 'file', 31);
INSERT INTO public.package_file VALUES (2, 0, '/usr/include/lib/a.hpp', 'file', 31);
INSERT INTO public.package_file VALUES (2, 1, '/usr/include/lib/c.hpp', 'file', 31);
INSERT INTO public.package_file VALUES (2, 2, '/usr/include/lib/d.hpp', 'file', 31);
INSERT INTO public.package_file VALUES (3, 0, '/usr/include/lib/a.hpp', 'file', 31);
INSERT INTO public.package_file VALUES (3, 1, '/usr/include/lib/d.hpp', 'file', 31);
INSERT INTO public.project VALUES (1, 'lib', 'static', '{"defines": ["LIB=1"]}', '2026-12-26 21:08:26.714998+00', '{"source": null, "ref": null, "refs": ["*"], "subfolder": null, "cmake_options": [], "preset": null, "toolchain": "default", "hip_as_cxx": false, "readable": [], "gpu_targets": null, "empty_targets": "stub", "mixed_targets": false, "build_targets": [], "prefix": "/opt/rocm", "formats": ["rpm", "deb", "tar"], "tests": null, "timeout_seconds": 43200}');
INSERT INTO public.project VALUES (2, 'built', 'static', '{}', '2026-12-26 21:08:26.774171+00', '{"source": "/proc/self/cwd/source", "ref": null, "refs": ["*"], "subfolder": null, "cmake_options": [], "preset": null, "toolchain": "default", "hip_as_cxx": false, "readable": [], "gpu_targets": [], "empty_targets": "stub", "mixed_targets": false, "build_targets": [], "prefix": "/opt/rocm", "formats": ["tar"], "tests": null, "timeout_seconds": 43200}');
INSERT INTO public.token VALUES (1, 'admin', 'admin', 'd5c674ad5996c831d27d3f66d3532c55026c99d370ea2dc704245e250772eb24', '2026-12-26 21:08:19.885794+00', NULL, NULL, NULL);
INSERT INTO public.token VALUES (2, 'pipeline', 'ci', '985b9e95e3b467d969390adfb3659e66eac635969218caaca6d98f1cd0bc1277', '2026-12-26 21:08:26.981172+00', NULL, 1, '2999-01-01 00:00:00+00');
INSERT INTO public.token VALUES (3, 'former', 'manager', '3f222549a114a394368fa0394f90ebae0d6a57b1146b9929295d6696b682b317', '2026-12-26 21:08:27.065167+00', '2026-12-26 21:08:27.148569+00', NULL, NULL);
INSERT INTO public.waiver VALUES (1, 1, 1, 'header-removed:lib/b.hpp', 'Nobody includes “it”, says José.', 'admin', '2999-01-01', false, '2026-12-26 21:08:29.592941+00', NULL, NULL);
INSERT INTO public.waiver VALUES (2, 1, 1, 'header-removed:lib/c.hpp', 'Nobody includes “it”, says José.', 'admin', '2999-01-01', false, '2026-12-26 21:08:29.750753+00', '2026-12-26 21:08:29.909806+00', 'admin');
INSERT INTO public.worker VALUES ('vm-284bc14e', '2026-12-26 21:08:31.595264+00', '{"default": "Debian clang version 15.0.6, HIP 5.2.21153"}', '0.1.0', '2026-12-26 21:08:31.595264+00');
SELECT pg_catalog.setval('public.artifact_id_seq', 3, true);
SELECT pg_catalog.setval('public.audit_id_seq', 4, true);
SELECT pg_catalog.setval('public.build_id_seq', 4, true);
SELECT pg_catalog.setval('public.changelog_id_seq', 1, false);
SELECT pg_catalog.setval('public.event_id_seq', 17, true);
SELECT pg_catalog.setval('public.project_id_seq', 2, true);
SELECT pg_catalog.setval('public.token_id_seq', 3, true);
SELECT pg_catalog.setval('public.waiver_id_seq', 2, true);
SELECT pg_catalog.setval('public.watch_id_seq', 1, false);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY dbos.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY dbos.durable_object_state
    ADD CONSTRAINT durable_object_state_pkey PRIMARY KEY (application_name, object_name, object_id, key);
ALTER TABLE ONLY dbos.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY dbos.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY dbos.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY dbos.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY dbos.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.artifact
    ADD CONSTRAINT pk_artifact PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT pk_audit PRIMARY KEY (id);
ALTER TABLE ONLY public.audit_report
    ADD CONSTRAINT pk_audit_report PRIMARY KEY (audit_id);
ALTER TABLE ONLY public.build
    ADD CONSTRAINT pk_build PRIMARY KEY (id);
ALTER TABLE ONLY public.build_detail
    ADD CONSTRAINT pk_build_detail PRIMARY KEY (build_id);
ALTER TABLE ONLY public.build_figures
    ADD CONSTRAINT pk_build_figures PRIMARY KEY (build_id);
ALTER TABLE ONLY public.changelog
    ADD CONSTRAINT pk_changelog PRIMARY KEY (id);
ALTER TABLE ONLY public.event
    ADD CONSTRAINT pk_event PRIMARY KEY (id);
ALTER TABLE ONLY public.header_removal
    ADD CONSTRAINT pk_header_removal PRIMARY KEY (audit_id, header);
ALTER TABLE ONLY public.header_run
    ADD CONSTRAINT pk_header_run PRIMARY KEY (project_id, header, first_id);
ALTER TABLE ONLY public.kernel_row
    ADD CONSTRAINT pk_kernel_row PRIMARY KEY (audit_id, rank);
ALTER TABLE ONLY public.kernel_tally
    ADD CONSTRAINT pk_kernel_tally PRIMARY KEY (audit_id, target);
ALTER TABLE ONLY public.log_chunk
    ADD CONSTRAINT pk_log_chunk PRIMARY KEY (build_id, start);
ALTER TABLE ONLY public.package_file
    ADD CONSTRAINT pk_package_file PRIMARY KEY (artifact_id, "position");
ALTER TABLE ONLY public.project
    ADD CONSTRAINT pk_project PRIMARY KEY (id);
ALTER TABLE ONLY public.request_key
    ADD CONSTRAINT pk_request_key PRIMARY KEY (scope, key);
ALTER TABLE ONLY public.token
    ADD CONSTRAINT pk_token PRIMARY KEY (id);
ALTER TABLE ONLY public.waiver
    ADD CONSTRAINT pk_waiver PRIMARY KEY (id);
ALTER TABLE ONLY public.watch
    ADD CONSTRAINT pk_watch PRIMARY KEY (id);
ALTER TABLE ONLY public.watched_build
    ADD CONSTRAINT pk_watched_build PRIMARY KEY (watch_id, fingerprint);
ALTER TABLE ONLY public.worker
    ADD CONSTRAINT pk_worker PRIMARY KEY (id);
ALTER TABLE ONLY public.artifact
    ADD CONSTRAINT uq_artifact_build_id_name UNIQUE (build_id, name);
ALTER TABLE ONLY public.project
    ADD CONSTRAINT uq_project_name UNIQUE (name);
ALTER TABLE ONLY public.token
    ADD CONSTRAINT uq_token_sha256 UNIQUE (sha256);
CREATE INDEX idx_application_versions_owner_timestamp ON dbos.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON dbos.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_external_objects_store_created_at ON dbos.external_objects USING btree (store_id, created_at);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON dbos.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON dbos.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON dbos.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON dbos.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_archive_pending ON dbos.workflow_status USING btree (application_name, completed_at, workflow_uuid) WHERE (archive_pending IS TRUE);
CREATE INDEX idx_workflow_status_attributes ON dbos.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON dbos.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON dbos.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON dbos.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON dbos.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON dbos.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_object ON dbos.workflow_status USING btree (object_name, created_at) INCLUDE (application_name) WHERE (object_name IS NOT NULL);
CREATE INDEX idx_workflow_status_object_id ON dbos.workflow_status USING btree (object_id, created_at) INCLUDE (application_name) WHERE (object_id IS NOT NULL);
CREATE INDEX idx_workflow_status_parent_workflow_id ON dbos.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON dbos.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON dbos.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON dbos.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON dbos.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON dbos.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON dbos.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON dbos.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON dbos.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON dbos.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON dbos.workflow_status USING btree (created_at);
CREATE INDEX ix_artifact_sha256 ON public.artifact USING btree (sha256);
CREATE INDEX ix_audit_new_id ON public.audit USING btree (new_id);
CREATE INDEX ix_audit_old_id ON public.audit USING btree (old_id);
CREATE INDEX ix_audit_project_id_id ON public.audit USING btree (project_id, id);
CREATE INDEX ix_audit_status ON public.audit USING btree (status);
CREATE INDEX ix_audit_waiting ON public.audit USING btree (waiting);
CREATE INDEX ix_build_figures_project_id_line_build_id ON public.build_figures USING btree (project_id, line, build_id);
CREATE INDEX ix_build_project_id_id ON public.build USING btree (project_id, id);
CREATE INDEX ix_build_project_id_line_id ON public.build USING btree (project_id, line, id);
CREATE INDEX ix_build_project_id_line_pinned_at ON public.build USING btree (project_id, line, pinned_at) WHERE (pinned_at IS NOT NULL);
CREATE INDEX ix_build_project_id_line_released_at ON public.build USING btree (project_id, line, released_at) WHERE (released_at IS NOT NULL);
CREATE INDEX ix_build_status ON public.build USING btree (status);
CREATE INDEX ix_event_build_id ON public.event USING btree (build_id);
CREATE INDEX ix_event_project_id_id ON public.event USING btree (project_id, id);
CREATE INDEX ix_header_run_project_id_line_dropped_id ON public.header_run USING btree (project_id, line, dropped_id);
CREATE INDEX ix_token_name ON public.token USING btree (name);
CREATE INDEX ix_waiver_baseline_id ON public.waiver USING btree (baseline_id);
CREATE INDEX ix_waiver_lapsed_revoked_at_expires ON public.waiver USING btree (lapsed, revoked_at, expires);
CREATE INDEX ix_waiver_project_id ON public.waiver USING btree (project_id);
CREATE UNIQUE INDEX uq_audit_gate ON public.audit USING btree (new_id) WHERE gates;
CREATE TRIGGER dbos_notifications_trigger AFTER INSERT ON dbos.notifications FOR EACH ROW EXECUTE FUNCTION dbos.notifications_function();
CREATE TRIGGER event_no_change BEFORE DELETE OR UPDATE ON public.event FOR EACH ROW EXECUTE FUNCTION public.refuse_event_change();
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY public.artifact
    ADD CONSTRAINT fk_artifact_build_id FOREIGN KEY (build_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT fk_audit_changelog_id FOREIGN KEY (changelog_id) REFERENCES public.changelog(id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT fk_audit_new_id FOREIGN KEY (new_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT fk_audit_old_id FOREIGN KEY (old_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.audit_report
    ADD CONSTRAINT fk_audit_report_audit_id FOREIGN KEY (audit_id) REFERENCES public.audit(id);
ALTER TABLE ONLY public.build
    ADD CONSTRAINT fk_build_changelog_id FOREIGN KEY (changelog_id) REFERENCES public.changelog(id);
ALTER TABLE ONLY public.build_detail
    ADD CONSTRAINT fk_build_detail_build_id FOREIGN KEY (build_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.build_figures
    ADD CONSTRAINT fk_build_figures_build_id FOREIGN KEY (build_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.build_figures
    ADD CONSTRAINT fk_build_figures_previous_id FOREIGN KEY (previous_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.build_figures
    ADD CONSTRAINT fk_build_figures_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.build
    ADD CONSTRAINT fk_build_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.event
    ADD CONSTRAINT fk_event_build_id FOREIGN KEY (build_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.event
    ADD CONSTRAINT fk_event_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.header_removal
    ADD CONSTRAINT fk_header_removal_audit_id FOREIGN KEY (audit_id) REFERENCES public.audit(id);
ALTER TABLE ONLY public.header_run
    ADD CONSTRAINT fk_header_run_dropped_id FOREIGN KEY (dropped_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.header_run
    ADD CONSTRAINT fk_header_run_first_id FOREIGN KEY (first_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.header_run
    ADD CONSTRAINT fk_header_run_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.kernel_row
    ADD CONSTRAINT fk_kernel_row_audit_id FOREIGN KEY (audit_id) REFERENCES public.audit(id);
ALTER TABLE ONLY public.kernel_tally
    ADD CONSTRAINT fk_kernel_tally_audit_id FOREIGN KEY (audit_id) REFERENCES public.audit(id);
ALTER TABLE ONLY public.log_chunk
    ADD CONSTRAINT fk_log_chunk_build_id FOREIGN KEY (build_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.package_file
    ADD CONSTRAINT fk_package_file_artifact_id FOREIGN KEY (artifact_id) REFERENCES public.artifact(id);
ALTER TABLE ONLY public.token
    ADD CONSTRAINT fk_token_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.waiver
    ADD CONSTRAINT fk_waiver_baseline_id FOREIGN KEY (baseline_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.waiver
    ADD CONSTRAINT fk_waiver_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.watch
    ADD CONSTRAINT fk_watch_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.watched_build
    ADD CONSTRAINT fk_watched_build_build_id FOREIGN KEY (build_id) REFERENCES public.build(id);
ALTER TABLE ONLY public.watched_build
    ADD CONSTRAINT fk_watched_build_watch_id FOREIGN KEY (watch_id) REFERENCES public.watch(id);
