BIN := .venv/bin

.PHONY: help setup demo test test-slow test-cluster test-kernels test-toolchain test-root lint docs

help:
	@echo "make setup   install what is missing: system packages, then .venv"
	@echo "make demo    build, release and audit ck_kernels and ck_tensor, and serve the dashboard"
	@echo "make test    run the tests"
	@echo "make test-slow   run the tests in a browser, and the searches with random input"
	@echo "make test-cluster   run the store, API and job tests on PostgreSQL and S3"
	@echo "make test-kernels   verify all of ck_kernels and ck_tensor on the CPU; build, audit and release them for gfx90a"
	@echo "make test-toolchain   install clang 21 and HIP 6.4 into .tools/, and test with them for gfx942 and gfx1100"
	@echo "make test-root   make a Debian 13 root in .tools/, and build in it"
	@echo "make lint    ruff, mypy and import-linter"
	@echo "make docs    write the page of the kinds of finding"

setup:
	@bash scripts/setup.sh

demo: setup
	$(BIN)/hipship demo

test: setup
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow"

test-slow: setup
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

# What is left out does not use the store, or fills the disk under the SQLite file.
test-cluster: setup
	@bash scripts/setup-cluster.sh
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow" --cluster tests/store tests/service tests/app/api tests/app/web tests/worker \
		tests/app/test_shared_rules.py tests/compatibility/test_stores.py \
		--ignore tests/worker/build --ignore tests/worker/test_full_disk.py

test-kernels: setup
	$(BIN)/pytest tests/ck_kernels/full_set.py tests/ck_tensor/full_set.py tests/ck_tensor/release_set.py

test-toolchain: setup
	@bash scripts/install-toolchain.sh .tools/toolchain
	$(BIN)/pytest -n 2 tests/toolchain/recent_toolchain.py

test-root: setup .tools/debian-13.tar
	$(BIN)/pytest tests/worker/build/second_root.py

# It has no git or CMake, which a worker lends. A caching mirror's lists may be out of date.
.tools/debian-13.tar:
	EXTRA_TOOLS=mmdebstrap:mmdebstrap bash scripts/setup.sh
	mkdir -p .tools
	mmdebstrap --quiet --variant=apt --format=tar --include=hipcc,g++,rpm \
		--aptopt='Acquire::Check-Valid-Until false' --aptopt='Acquire::Check-Date false' trixie $@.part
	mv $@.part $@

docs: setup
	$(BIN)/python scripts/kinds_page.py >docs/reference/kinds.md

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
