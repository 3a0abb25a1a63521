BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('26e20346-70db-4c64-9d28-d22f21b74b41','1',1798319271000,1798319271000,'hipship');
CREATE TABLE artifact (
	id INTEGER NOT NULL, 
	build_id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	sha256 VARCHAR NOT NULL, 
	size BIGINT NOT NULL, 
	package VARCHAR, 
	version VARCHAR, 
	file_count INTEGER NOT NULL, 
	CONSTRAINT pk_artifact PRIMARY KEY (id), 
	CONSTRAINT fk_artifact_build_id FOREIGN KEY(build_id) REFERENCES build (id), 
	CONSTRAINT uq_artifact_build_id_name UNIQUE (build_id, name)
);
INSERT INTO "artifact" VALUES(1,1,'lib-1.0.0.tar.gz','52ea534e8b44c95a37e1447b064d89b56f12432c305fae0e67ccd6aef48f5305',179,'lib','1.0.0',4);
INSERT INTO "artifact" VALUES(2,2,'lib-1.0.1.tar.gz','b2a908571eb5edaffb47729e7a40e14478c3fa61e5cc4b9bc06cd07e51901bb9',168,'lib','1.0.1',3);
INSERT INTO "artifact" VALUES(3,3,'lib-1.0.2.tar.gz','aa6fac93916041e8cb85b026d9557e0670a187cc5830bd20093c2e1adf31de2e',156,'lib','1.0.2',2);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	old_id INTEGER, 
	new_id INTEGER NOT NULL, 
	gates BOOLEAN NOT NULL, 
	depth VARCHAR(16) NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	waiting BOOLEAN NOT NULL, 
	progress VARCHAR, 
	error VARCHAR, 
	verdict VARCHAR, 
	breaks INTEGER, 
	warnings INTEGER, 
	created_at DATETIME NOT NULL, 
	started_at DATETIME, 
	finished_at DATETIME, 
	release VARCHAR(16), 
	changelog_id INTEGER, toolchain VARCHAR DEFAULT 'default' NOT NULL, worker VARCHAR, project_id INTEGER, 
	CONSTRAINT pk_audit PRIMARY KEY (id), 
	CONSTRAINT fk_audit_changelog_id FOREIGN KEY(changelog_id) REFERENCES changelog (id), 
	CONSTRAINT fk_audit_new_id FOREIGN KEY(new_id) REFERENCES build (id), 
	CONSTRAINT fk_audit_old_id FOREIGN KEY(old_id) REFERENCES build (id)
);
INSERT INTO "audit" VALUES(1,NULL,1,1,'static','succeeded',0,NULL,NULL,'pass',0,0,'2026-12-26 21:07:51.666853','2026-12-26 21:07:52.443698','2026-12-26 21:07:53.124617',NULL,NULL,'default','vm-c4388c58',1);
INSERT INTO "audit" VALUES(2,1,2,1,'static','succeeded',0,NULL,NULL,'pass',0,0,'2026-12-26 21:07:53.331806','2026-12-26 21:07:53.504174','2026-12-26 21:07:54.485280',NULL,NULL,'default','vm-c4388c58',1);
INSERT INTO "audit" VALUES(3,2,1,0,'static','succeeded',0,NULL,NULL,'pass',0,1,'2026-12-26 21:07:54.948658','2026-12-26 21:07:55.029765','2026-12-26 21:07:55.959052',NULL,NULL,'default','vm-c4388c58',1);
INSERT INTO "audit" VALUES(4,1,3,1,'static','queued',0,NULL,NULL,NULL,NULL,NULL,'2026-12-26 21:08:04.058690',NULL,NULL,NULL,NULL,'default',NULL,1);
CREATE TABLE audit_report (
	audit_id INTEGER NOT NULL, 
	document JSON NOT NULL, 
	CONSTRAINT pk_audit_report PRIMARY KEY (audit_id), 
	CONSTRAINT fk_audit_report_audit_id FOREIGN KEY(audit_id) REFERENCES audit (id)
);
INSERT INTO "audit_report" VALUES(1,'{"schema": 1, "verdict": "pass", "reason": "No break was found.", "depth": "static", "old": null, "new": {"label": "lib-1.0.0.tar.gz", "packages": [{"name": "lib", "version": "1.0.0"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 4, "headers": 4}, "release": "patch", "release_reason": "assumed, since no version says otherwise", "risk": null, "changelog": "", "notes": [], "checks": [{"id": "sides", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "package-conflicts", "status": "ran", "reason": null, "required": true}, {"id": "headers-removed", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "files-removed", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "files-changed", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "successors", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "includes", "status": "ran", "reason": null, "required": true}, {"id": "declarations", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "blast-radius", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "binaries", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "definitions", "status": "skipped", "reason": "the release does not hold both headers and libraries", "required": false}, {"id": "symbols", "status": "skipped", "reason": "there are no libraries", "required": false}, {"id": "gpu-targets", "status": "skipped", "reason": "there is no GPU code", "required": false}, {"id": "kernel-cost", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "sizes", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "type-layouts", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "build-paths", "status": "ran", "reason": null, "required": true}, {"id": "cmake-targets", "status": "skipped", "reason": "no CMake target is exported", "required": false}, {"id": "dangling-links", "status": "ran", "reason": null, "required": true}, {"id": "package-relations", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "unowned-folders", "status": "skipped", "reason": "only RPMs leave folders behind", "required": false}, {"id": "source", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "headers-compile", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "restore", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "witnesses", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "linking", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "cmake-consumer", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "fixes", "status": "skipped", "reason": "there is no earlier build", "required": false}, {"id": "consumers", "status": "skipped", "reason": "there is no earlier build", "required": false}], "findings": [], "header_status": []}');
INSERT INTO "audit_report" VALUES(2,'{"schema": 1, "verdict": "pass", "reason": "Every break is excused (1 waived).", "depth": "static", "old": {"label": "lib-1.0.0.tar.gz", "packages": [{"name": "lib", "version": "1.0.0"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 4, "headers": 4}, "new": {"label": "lib-1.0.1.tar.gz", "packages": [{"name": "lib", "version": "1.0.1"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 3, "headers": 3}, "release": "patch", "release_reason": "inferred from 1.0.0 to 1.0.1", "risk": {"level": "medium", "reasons": ["3 headers changed; with their includers, that is 3 of 3 (100%).", "1 header removed."]}, "changelog": "## lib 1.0.1\n\n### Removed\n\n* Removed `lib/b.hpp`. It has no replacement.\n", "notes": [], "checks": [{"id": "sides", "status": "ran", "reason": null, "required": true}, {"id": "package-conflicts", "status": "ran", "reason": null, "required": true}, {"id": "headers-removed", "status": "ran", "reason": null, "required": true}, {"id": "files-removed", "status": "ran", "reason": null, "required": true}, {"id": "files-changed", "status": "ran", "reason": null, "required": true}, {"id": "successors", "status": "ran", "reason": null, "required": true}, {"id": "includes", "status": "ran", "reason": null, "required": true}, {"id": "declarations", "status": "ran", "reason": null, "required": true}, {"id": "blast-radius", "status": "ran", "reason": null, "required": true}, {"id": "binaries", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "definitions", "status": "skipped", "reason": "the release does not hold both headers and libraries", "required": false}, {"id": "symbols", "status": "skipped", "reason": "there are no libraries", "required": false}, {"id": "gpu-targets", "status": "skipped", "reason": "there is no GPU code", "required": false}, {"id": "kernel-cost", "status": "skipped", "reason": "there are no kernels", "required": false}, {"id": "sizes", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "type-layouts", "status": "skipped", "reason": "no shared library changed", "required": false}, {"id": "build-paths", "status": "ran", "reason": null, "required": true}, {"id": "cmake-targets", "status": "skipped", "reason": "no CMake target is exported", "required": false}, {"id": "dangling-links", "status": "ran", "reason": null, "required": true}, {"id": "package-relations", "status": "skipped", "reason": "needs RPMs on both sides, or DEBs on both", "required": false}, {"id": "unowned-folders", "status": "skipped", "reason": "only RPMs leave folders behind", "required": false}, {"id": "source", "status": "skipped", "reason": "no source tree was given (--source)", "required": false}, {"id": "headers-compile", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "restore", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "witnesses", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "linking", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "cmake-consumer", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "fixes", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "consumers", "status": "skipped", "reason": "no consumer''s source was given (--consumer)", "required": false}], "findings": [{"id": "aafb9e02e972", "kind": "header-removed", "severity": "break", "subject": "lib/b.hpp", "message": "Removed, and nothing took its place.", "remedy": "Restore it, or say in the changelog that it is gone.", "caused_by": null, "details": {"fate": "gone", "replacements": []}, "excuse": {"kind": "waived", "reason": "Nobody includes \u201cit\u201d, says Jos\u00e9.", "author": "admin", "expires": "2999-01-01"}}, {"id": "d158597d33eb", "kind": "declaration-removed", "severity": "break", "subject": "b", "message": "The function was removed.", "remedy": "Restore it, or deprecate it first.", "caused_by": "aafb9e02e972", "details": {"header": "lib/b.hpp", "line": 3, "what": "function", "old": "int b()"}, "excuse": {"kind": "waived", "reason": "Nobody includes \u201cit\u201d, says Jos\u00e9.", "author": "admin", "expires": "2999-01-01"}}, {"id": "f634d7676669", "kind": "header-changed", "severity": "info", "subject": "lib/a.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}, {"id": "8dcbb8377858", "kind": "header-changed", "severity": "info", "subject": "lib/c.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}, {"id": "2ae40ea06b10", "kind": "header-changed", "severity": "info", "subject": "lib/d.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}], "header_status": []}');
INSERT INTO "audit_report" VALUES(3,'{"schema": 1, "verdict": "pass", "reason": "No break was found.", "depth": "static", "old": {"label": "lib-1.0.1.tar.gz", "packages": [{"name": "lib", "version": "1.0.1"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 3, "headers": 3}, "new": {"label": "lib-1.0.0.tar.gz", "packages": [{"name": "lib", "version": "1.0.0"}], "prefix": "/usr", "include_roots": ["/usr/include"], "files": 4, "headers": 4}, "release": "patch", "release_reason": "assumed, since the version goes down from 1.0.1 to 1.0.0", "risk": {"level": "low", "reasons": ["3 headers changed; with their includers, that is 3 of 4 (75%)."]}, "changelog": "", "notes": [], "checks": [{"id": "sides", "status": "ran", "reason": null, "required": true}, {"id": "package-conflicts", "status": "ran", "reason": null, "required": true}, {"id": "headers-removed", "status": "ran", "reason": null, "required": true}, {"id": "files-removed", "status": "ran", "reason": null, "required": true}, {"id": "files-changed", "status": "ran", "reason": null, "required": true}, {"id": "successors", "status": "ran", "reason": null, "required": true}, {"id": "includes", "status": "ran", "reason": null, "required": true}, {"id": "declarations", "status": "ran", "reason": null, "required": true}, {"id": "blast-radius", "status": "ran", "reason": null, "required": true}, {"id": "binaries", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "definitions", "status": "skipped", "reason": "the release does not hold both headers and libraries", "required": false}, {"id": "symbols", "status": "skipped", "reason": "there are no libraries", "required": false}, {"id": "gpu-targets", "status": "skipped", "reason": "there is no GPU code", "required": false}, {"id": "kernel-cost", "status": "skipped", "reason": "there are no kernels", "required": false}, {"id": "sizes", "status": "skipped", "reason": "there are no binaries", "required": false}, {"id": "type-layouts", "status": "skipped", "reason": "no shared library changed", "required": false}, {"id": "build-paths", "status": "ran", "reason": null, "required": true}, {"id": "cmake-targets", "status": "skipped", "reason": "no CMake target is exported", "required": false}, {"id": "dangling-links", "status": "ran", "reason": null, "required": true}, {"id": "package-relations", "status": "skipped", "reason": "needs RPMs on both sides, or DEBs on both", "required": false}, {"id": "unowned-folders", "status": "skipped", "reason": "only RPMs leave folders behind", "required": false}, {"id": "source", "status": "skipped", "reason": "no source tree was given (--source)", "required": false}, {"id": "headers-compile", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "restore", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "witnesses", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "linking", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "cmake-consumer", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "fixes", "status": "skipped", "reason": "needs depth compile", "required": false}, {"id": "consumers", "status": "skipped", "reason": "no consumer''s source was given (--consumer)", "required": false}], "findings": [{"id": "c0bbd211e91c", "kind": "sides-swapped", "severity": "warning", "subject": "inputs", "message": "The sides may be swapped: the old one is 1.0.1 and the new one 1.0.0.", "remedy": "Give the old release first.", "caused_by": null, "details": {}, "excuse": null}, {"id": "b760fb382230", "kind": "header-added", "severity": "info", "subject": "lib/b.hpp", "message": "New header.", "remedy": "", "caused_by": null, "details": {}, "excuse": null}, {"id": "f634d7676669", "kind": "header-changed", "severity": "info", "subject": "lib/a.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}, {"id": "8dcbb8377858", "kind": "header-changed", "severity": "info", "subject": "lib/c.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}, {"id": "2ae40ea06b10", "kind": "header-changed", "severity": "info", "subject": "lib/d.hpp", "message": "Content changed, at the same size.", "remedy": "", "caused_by": null, "details": {"old_size": 31, "new_size": 31, "includers": 0, "direct_includers": 0}, "excuse": null}], "header_status": []}');
CREATE TABLE build (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	line VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	origin VARCHAR(16) NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	error VARCHAR, 
	ref VARCHAR, 
	gpu_targets JSON, 
	"commit" VARCHAR, 
	toolchain VARCHAR, 
	seconds FLOAT, 
	progress VARCHAR, 
	attempt VARCHAR, 
	log_sha256 VARCHAR, 
	created_at DATETIME NOT NULL, 
	started_at DATETIME, 
	finished_at DATETIME, 
	pinned_at DATETIME, 
	released_at DATETIME, 
	release VARCHAR(16), 
	changelog_id INTEGER, recipe JSON, worker VARCHAR, pruned_at DATETIME, released_by VARCHAR, 
	CONSTRAINT pk_build PRIMARY KEY (id), 
	CONSTRAINT fk_build_changelog_id FOREIGN KEY(changelog_id) REFERENCES changelog (id), 
	CONSTRAINT fk_build_project_id FOREIGN KEY(project_id) REFERENCES project (id)
);
INSERT INTO "build" VALUES(1,1,'main','1.0.0','uploaded','succeeded',NULL,NULL,'null',NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-26 21:07:51.634335',NULL,'2026-12-26 21:07:51.667061','2026-12-26 21:07:54.917747','2026-12-26 21:07:53.291101',NULL,NULL,NULL,NULL,NULL,'admin');
INSERT INTO "build" VALUES(2,1,'main','1.0.1','uploaded','succeeded',NULL,NULL,'null',NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-26 21:07:53.322564',NULL,'2026-12-26 21:07:53.331905',NULL,'2026-12-26 21:07:54.880629',NULL,NULL,NULL,NULL,NULL,'admin');
INSERT INTO "build" VALUES(3,1,'main','1.0.2','uploaded','succeeded',NULL,NULL,'null',NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-26 21:08:04.024475',NULL,'2026-12-26 21:08:04.058986',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "build" VALUES(4,2,'main','1.0.0','built','queued',NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-26 21:08:04.170062',NULL,NULL,NULL,NULL,NULL,NULL,'{"source": "/proc/self/cwd/source", "ref": null, "refs": ["*"], "subfolder": null, "cmake_options": [], "preset": null, "toolchain": "default", "hip_as_cxx": false, "readable": [], "gpu_targets": [], "empty_targets": "stub", "mixed_targets": false, "build_targets": [], "prefix": "/opt/rocm", "formats": ["tar"], "tests": null, "timeout_seconds": 43200}',NULL,NULL,NULL);
CREATE TABLE build_detail (
	build_id INTEGER NOT NULL, 
	units JSON NOT NULL, 
	tests JSON NOT NULL, 
	provenance JSON, 
	CONSTRAINT pk_build_detail PRIMARY KEY (build_id), 
	CONSTRAINT fk_build_detail_build_id FOREIGN KEY(build_id) REFERENCES build (id)
);
CREATE TABLE build_figures (
	build_id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	line VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	previous_id INTEGER, 
	headers INTEGER NOT NULL, 
	package_bytes BIGINT NOT NULL, 
	CONSTRAINT pk_build_figures PRIMARY KEY (build_id), 
	CONSTRAINT fk_build_figures_build_id FOREIGN KEY(build_id) REFERENCES build (id), 
	CONSTRAINT fk_build_figures_project_id FOREIGN KEY(project_id) REFERENCES project (id), 
	CONSTRAINT fk_build_figures_previous_id FOREIGN KEY(previous_id) REFERENCES build (id)
);
INSERT INTO "build_figures" VALUES(1,1,'main',0,NULL,4,179);
INSERT INTO "build_figures" VALUES(2,1,'main',1,1,3,168);
INSERT INTO "build_figures" VALUES(3,1,'main',2,2,2,156);
CREATE TABLE changelog (
	id INTEGER NOT NULL, 
	text VARCHAR NOT NULL, 
	CONSTRAINT pk_changelog PRIMARY KEY (id)
);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE event (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor VARCHAR NOT NULL, 
	action VARCHAR(16) NOT NULL, 
	project_id INTEGER, 
	build_id INTEGER, 
	summary VARCHAR NOT NULL, 
	CONSTRAINT pk_event PRIMARY KEY (id), 
	CONSTRAINT fk_event_build_id FOREIGN KEY(build_id) REFERENCES build (id), 
	CONSTRAINT fk_event_project_id FOREIGN KEY(project_id) REFERENCES project (id)
);
INSERT INTO "event" VALUES(1,'2026-12-26 21:07:48.768750','(command line)','token-created',NULL,NULL,'Created the admin token admin');
INSERT INTO "event" VALUES(2,'2026-12-26 21:07:51.400522','admin','project-created',1,NULL,'Created the project lib');
INSERT INTO "event" VALUES(3,'2026-12-26 21:07:51.424019','admin','project-created',2,NULL,'Created the project built');
INSERT INTO "event" VALUES(4,'2026-12-26 21:07:51.520717','admin','token-created',1,NULL,'Created the ci token pipeline');
INSERT INTO "event" VALUES(5,'2026-12-26 21:07:51.538830','admin','token-created',NULL,NULL,'Created the manager token former');
INSERT INTO "event" VALUES(6,'2026-12-26 21:07:51.575480','admin','token-revoked',NULL,NULL,'Revoked the token former');
INSERT INTO "event" VALUES(7,'2026-12-26 21:07:51.747630','admin','build-uploaded',1,1,'Uploaded 1.0.0 to the line main');
INSERT INTO "event" VALUES(8,'2026-12-26 21:07:53.292179','admin','build-released',1,1,'Released 1.0.0');
INSERT INTO "event" VALUES(9,'2026-12-26 21:07:53.337586','admin','build-uploaded',1,2,'Uploaded 1.0.1 to the line main');
INSERT INTO "event" VALUES(10,'2026-12-26 21:07:54.680278','admin','waiver-created',1,1,'Waived header-removed:lib/b.hpp against 1.0.0: Nobody includes “it”, says José.');
INSERT INTO "event" VALUES(11,'2026-12-26 21:07:54.766734','admin','waiver-created',1,1,'Waived header-removed:lib/c.hpp against 1.0.0: Nobody includes “it”, says José.');
INSERT INTO "event" VALUES(12,'2026-12-26 21:07:54.832080','admin','waiver-revoked',1,1,'Revoked the waiver of header-removed:lib/c.hpp against 1.0.0');
INSERT INTO "event" VALUES(13,'2026-12-26 21:07:54.881530','admin','build-released',1,2,'Released 1.0.1');
INSERT INTO "event" VALUES(14,'2026-12-26 21:07:54.918705','admin','build-pinned',1,1,'Pinned 1.0.0 as the baseline of main');
INSERT INTO "event" VALUES(15,'2026-12-26 21:07:54.951753','admin','audit-requested',1,1,'Compared 1.0.0 with 1.0.1, in audit 3');
INSERT INTO "event" VALUES(16,'2026-12-26 21:08:04.104814','admin','build-uploaded',1,3,'Uploaded 1.0.2 to the line main');
INSERT INTO "event" VALUES(17,'2026-12-26 21:08:04.178167','admin','build-started',2,4,'Started 1.0.0 on the line main');
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE header_removal (
	audit_id INTEGER NOT NULL, 
	header VARCHAR NOT NULL, 
	finding VARCHAR NOT NULL, 
	fate VARCHAR NOT NULL, 
	replacements JSON NOT NULL, 
	CONSTRAINT pk_header_removal PRIMARY KEY (audit_id, header), 
	CONSTRAINT fk_header_removal_audit_id FOREIGN KEY(audit_id) REFERENCES audit (id)
);
INSERT INTO "header_removal" VALUES(2,'lib/b.hpp','aafb9e02e972','gone','[]');
CREATE TABLE header_run (
	project_id INTEGER NOT NULL, 
	header VARCHAR NOT NULL, 
	first_id INTEGER NOT NULL, 
	line VARCHAR NOT NULL, 
	dropped_id INTEGER, 
	CONSTRAINT pk_header_run PRIMARY KEY (project_id, header, first_id), 
	CONSTRAINT fk_header_run_project_id FOREIGN KEY(project_id) REFERENCES project (id), 
	CONSTRAINT fk_header_run_first_id FOREIGN KEY(first_id) REFERENCES build (id), 
	CONSTRAINT fk_header_run_dropped_id FOREIGN KEY(dropped_id) REFERENCES build (id)
);
INSERT INTO "header_run" VALUES(1,'lib/d.hpp',1,'main',NULL);
INSERT INTO "header_run" VALUES(1,'lib/c.hpp',1,'main',3);
INSERT INTO "header_run" VALUES(1,'lib/a.hpp',1,'main',NULL);
INSERT INTO "header_run" VALUES(1,'lib/b.hpp',1,'main',2);
CREATE TABLE kernel_row (
	audit_id INTEGER NOT NULL, 
	rank INTEGER NOT NULL, 
	kernel VARCHAR NOT NULL, 
	target VARCHAR NOT NULL, 
	old JSON NOT NULL, 
	new JSON NOT NULL, 
	CONSTRAINT pk_kernel_row PRIMARY KEY (audit_id, rank), 
	CONSTRAINT fk_kernel_row_audit_id FOREIGN KEY(audit_id) REFERENCES audit (id)
);
CREATE TABLE kernel_tally (
	audit_id INTEGER NOT NULL, 
	target VARCHAR NOT NULL, 
	compared INTEGER NOT NULL, 
	changed INTEGER NOT NULL, 
	CONSTRAINT pk_kernel_tally PRIMARY KEY (audit_id, target), 
	CONSTRAINT fk_kernel_tally_audit_id FOREIGN KEY(audit_id) REFERENCES audit (id)
);
CREATE TABLE log_chunk (
	build_id INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	data BLOB NOT NULL, 
	CONSTRAINT pk_log_chunk PRIMARY KEY (build_id, start), 
	CONSTRAINT fk_log_chunk_build_id FOREIGN KEY(build_id) REFERENCES build (id)
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('audit-1',1,'run_audit','null',NULL,NULL,1798319272438,1798319273168,'portable_json','hipship',1798319273000);
INSERT INTO "operation_outputs" VALUES('audit-2',1,'run_audit','null',NULL,NULL,1798319273493,1798319274556,'portable_json','hipship',1798319274000);
INSERT INTO "operation_outputs" VALUES('audit-3',1,'run_audit','null',NULL,NULL,1798319275024,1798319276002,'portable_json','hipship',1798319276000);
CREATE TABLE package_file (
	artifact_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	path VARCHAR NOT NULL, 
	type VARCHAR NOT NULL, 
	size BIGINT, 
	CONSTRAINT pk_package_file PRIMARY KEY (artifact_id, position), 
	CONSTRAINT fk_package_file_artifact_id FOREIGN KEY(artifact_id) REFERENCES artifact (id)
);
INSERT INTO "package_file" VALUES(1,0,'/usr/include/lib/a.hpp','file',31);
INSERT INTO "package_file" VALUES(1,1,'/usr/include/lib/b.hpp','file',31);
INSERT INTO "package_file" VALUES(1,2,'/usr/include/lib/c.hpp','file',31);
INSERT INTO "package_file" VALUES(1,3,'/usr/include/lib/d.hpp','file',31);
INSERT INTO "package_file" VALUES(2,0,'/usr/include/lib/a.hpp','file',31);
INSERT INTO "package_file" VALUES(2,1,'/usr/include/lib/c.hpp','file',31);
INSERT INTO "package_file" VALUES(2,2,'/usr/include/lib/d.hpp','file',31);
INSERT INTO "package_file" VALUES(3,0,'/usr/include/lib/a.hpp','file',31);
INSERT INTO "package_file" VALUES(3,1,'/usr/include/lib/d.hpp','file',31);
CREATE TABLE project (
	id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	depth VARCHAR(16) NOT NULL, 
	compile JSON NOT NULL, 
	created_at DATETIME NOT NULL, recipe JSON DEFAULT '{}' NOT NULL, 
	CONSTRAINT pk_project PRIMARY KEY (id), 
	CONSTRAINT uq_project_name UNIQUE (name)
);
INSERT INTO "project" VALUES(1,'lib','static','{"defines": ["LIB=1"]}','2026-12-26 21:07:51.393189','{"source": null, "ref": null, "refs": ["*"], "subfolder": null, "cmake_options": [], "preset": null, "toolchain": "default", "hip_as_cxx": false, "readable": [], "gpu_targets": null, "empty_targets": "stub", "mixed_targets": false, "build_targets": [], "prefix": "/opt/rocm", "formats": ["rpm", "deb", "tar"], "tests": null, "timeout_seconds": 43200}');
INSERT INTO "project" VALUES(2,'built','static','{}','2026-12-26 21:07:51.422849','{"source": "/proc/self/cwd/source", "ref": null, "refs": ["*"], "subfolder": null, "cmake_options": [], "preset": null, "toolchain": "default", "hip_as_cxx": false, "readable": [], "gpu_targets": [], "empty_targets": "stub", "mixed_targets": false, "build_targets": [], "prefix": "/opt/rocm", "formats": ["tar"], "tests": null, "timeout_seconds": 43200}');
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('EFFB348A30814B0BAEDB4AA04D852019','compile',NULL,1,NULL,NULL,1,0,0.2,1798319271000,1798319271204,'hipship',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('9FDF166C7C2FB7BC6771AA4906126F5D','build',NULL,1,NULL,NULL,1,0,0.2,1798319271000,1798319271217,'hipship',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('42400D6C9094AB1DD00EDF24216D2FCA','quick',NULL,2,NULL,NULL,1,0,0.2,1798319271000,1798319271223,'hipship',NULL,NULL,NULL,NULL);
CREATE TABLE request_key (
	scope VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	fingerprint VARCHAR NOT NULL, 
	row_id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_request_key PRIMARY KEY (scope, "key")
);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "token" (
	id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	role VARCHAR(16) NOT NULL, 
	sha256 VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	project_id INTEGER, 
	expires_at DATETIME, 
	CONSTRAINT pk_token PRIMARY KEY (id), 
	CONSTRAINT uq_token_sha256 UNIQUE (sha256), 
	CONSTRAINT fk_token_project_id FOREIGN KEY(project_id) REFERENCES project (id)
);
INSERT INTO "token" VALUES(1,'admin','admin','105278fb6213a48baed606acb5b4e53010f02fced690d8a86276be92235bd247','2026-12-26 21:07:48.767052',NULL,NULL,NULL);
INSERT INTO "token" VALUES(2,'pipeline','ci','565dbe40d0d44fa0212c34bcee2fe27f6ea383a93054025d3b955bb002bcb639','2026-12-26 21:07:51.518671',NULL,1,'2999-01-01 00:00:00.000000');
INSERT INTO "token" VALUES(3,'former','manager','25a46e6f0340ae13752f33107d0bee67931bf79b23dce387cdbb00243153763c','2026-12-26 21:07:51.538197','2026-12-26 21:07:51.574130',NULL,NULL);
CREATE TABLE waiver (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	baseline_id INTEGER NOT NULL, 
	finding VARCHAR NOT NULL, 
	reason VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	expires DATE, 
	lapsed BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	revoked_by VARCHAR, 
	CONSTRAINT pk_waiver PRIMARY KEY (id), 
	CONSTRAINT fk_waiver_baseline_id FOREIGN KEY(baseline_id) REFERENCES build (id), 
	CONSTRAINT fk_waiver_project_id FOREIGN KEY(project_id) REFERENCES project (id)
);
INSERT INTO "waiver" VALUES(1,1,1,'header-removed:lib/b.hpp','Nobody includes “it”, says José.','admin','2999-01-01',0,'2026-12-26 21:07:54.649386',NULL,NULL);
INSERT INTO "waiver" VALUES(2,1,1,'header-removed:lib/c.hpp','Nobody includes “it”, says José.','admin','2999-01-01',0,'2026-12-26 21:07:54.742328','2026-12-26 21:07:54.823446','admin');
CREATE TABLE watch (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	line VARCHAR NOT NULL, 
	repository VARCHAR NOT NULL, 
	interval_seconds INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	due_at DATETIME NOT NULL, 
	polled_at DATETIME, 
	error VARCHAR, 
	CONSTRAINT pk_watch PRIMARY KEY (id), 
	CONSTRAINT fk_watch_project_id FOREIGN KEY(project_id) REFERENCES project (id)
);
CREATE TABLE watched_build (
	watch_id INTEGER NOT NULL, 
	fingerprint VARCHAR NOT NULL, 
	build_id INTEGER, 
	error VARCHAR, 
	CONSTRAINT pk_watched_build PRIMARY KEY (watch_id, fingerprint), 
	CONSTRAINT fk_watched_build_build_id FOREIGN KEY(build_id) REFERENCES build (id), 
	CONSTRAINT fk_watched_build_watch_id FOREIGN KEY(watch_id) REFERENCES watch (id)
);
CREATE TABLE worker (
	id VARCHAR NOT NULL, 
	seen_at DATETIME NOT NULL, toolchains JSON DEFAULT '{}' NOT NULL, version VARCHAR, alive_until DATETIME DEFAULT '2000-01-01 00:00:00' NOT NULL, 
	CONSTRAINT pk_worker PRIMARY KEY (id)
);
INSERT INTO "worker" VALUES('vm-c4388c58','2026-12-26 21:07:57.193758','{"default": "Debian clang version 15.0.6, HIP 5.2.21153"}','0.1.0','2026-12-26 21:07:57.193758');
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('audit-1','{"namedArgs":{},"positionalArgs":[1]}',1798319271000);
INSERT INTO "workflow_input" VALUES('audit-2','{"namedArgs":{},"positionalArgs":[2]}',1798319273000);
INSERT INTO "workflow_input" VALUES('audit-3','{"namedArgs":{},"positionalArgs":[3]}',1798319274000);
INSERT INTO "workflow_input" VALUES('audit-4','{"namedArgs":{},"positionalArgs":[4]}',1798319284000);
INSERT INTO "workflow_input" VALUES('build-4','{"namedArgs":{},"positionalArgs":[4]}',1798319284000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('audit-1','null',NULL,1798319273000);
INSERT INTO "workflow_output" VALUES('audit-2','null',NULL,1798319274000);
INSERT INTO "workflow_output" VALUES('audit-3','null',NULL,1798319276000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('audit-1','SUCCESS','audit',NULL,NULL,NULL,NULL,NULL,NULL,'vm-c4388c58',1798319271000,1798319273000,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1798319272000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798319273000,'null',NULL,NULL,0,'hipship','7871a2af-edef-44e1-8b7f-8498259515ed',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('audit-2','SUCCESS','audit',NULL,NULL,NULL,NULL,NULL,NULL,'vm-c4388c58',1798319273000,1798319274000,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1798319273000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798319274000,'null',NULL,NULL,0,'hipship','56bfb408-7e35-482d-99cb-1089ad7537d0',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('audit-3','SUCCESS','audit',NULL,NULL,NULL,NULL,NULL,NULL,'vm-c4388c58',1798319274000,1798319276000,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1798319275000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798319276000,'null',NULL,NULL,0,'hipship','1790f155-0dfe-4752-8674-9da6f445a74a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('audit-4','ENQUEUED','audit',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798319284000,1798319284000,'1',NULL,NULL,NULL,0,'quick',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'hipship','dd92da9d-78ff-44c1-9d72-0307d4020e42',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('build-4','ENQUEUED','build',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798319284000,1798319284000,'1',NULL,NULL,NULL,0,'build',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'hipship','e71492e3-47ee-44df-83ce-8342d2d08e3d',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_build_project_id_line_id ON build (project_id, line, id);
CREATE INDEX ix_build_status ON build (status);
CREATE INDEX ix_audit_new_id ON audit (new_id);
CREATE INDEX ix_audit_old_id ON audit (old_id);
CREATE INDEX ix_audit_status ON audit (status);
CREATE INDEX ix_audit_waiting ON audit (waiting);
CREATE UNIQUE INDEX uq_audit_gate ON audit (new_id) WHERE gates;
CREATE INDEX ix_waiver_baseline_id ON waiver (baseline_id);
CREATE INDEX ix_waiver_project_id ON waiver (project_id);
CREATE INDEX ix_artifact_sha256 ON artifact (sha256);
CREATE INDEX ix_token_name ON token (name);
CREATE INDEX ix_event_project_id_id ON event (project_id, id);
CREATE INDEX ix_event_build_id ON event (build_id);
CREATE TRIGGER event_no_update BEFORE update ON event BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;
CREATE TRIGGER event_no_delete BEFORE delete ON event BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;
CREATE INDEX ix_audit_project_id_id ON audit (project_id, id);
CREATE INDEX ix_build_project_id_id ON build (project_id, id);
CREATE INDEX ix_build_project_id_line_pinned_at ON build (project_id, line, pinned_at) WHERE pinned_at IS NOT NULL;
CREATE INDEX ix_build_project_id_line_released_at ON build (project_id, line, released_at) WHERE released_at IS NOT NULL;
CREATE INDEX ix_waiver_lapsed_revoked_at_expires ON waiver (lapsed, revoked_at, expires);
CREATE INDEX ix_build_figures_project_id_line_build_id ON build_figures (project_id, line, build_id);
CREATE INDEX ix_header_run_project_id_line_dropped_id ON header_run (project_id, line, dropped_id);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
