# Every target sets up what it needs. PYTHON must be 3.11 or 3.12: the ROS wheels exist for no other.
PYTHON ?= $(firstword $(shell for name in python3 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 13))' 2>/dev/null && echo $$name; done))
BIN := .venv/bin
DEFINITIONS = $(shell find interfaces portable/messages -mindepth 1)

# A sourced ROS install must not mix with the wheels.
unexport PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH RMW_IMPLEMENTATION
unexport PYTHONDONTWRITEBYTECODE
# Most steps use one core, so those that do not depend on each other run side by side.
MAKEFLAGS += --jobs=4

.PHONY: setup interfaces demo test lint pytest lock reference system browser

setup: interfaces .venv/warm.done

demo: setup
	$(BIN)/setdown demo

test: lint pytest

lint: .venv/packages.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pytest: setup browser
	$(BIN)/pytest -n 2 --dist worksteal

# After a change to requirements/dev.in.
lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --python-version 3.11 \
		--generate-hashes --no-header --no-annotate requirements/dev.in --output-file requirements/dev.txt

# After a change to a node's settings, topics or actions.
reference: setup
	$(BIN)/python -m setdown.launching.reference .

interfaces: .venv/messages.done

.venv/messages.done: $(DEFINITIONS) scripts/build_messages.sh | .venv/packages.done
	scripts/build_messages.sh .venv portable/messages interfaces
	touch $@

.venv/warm.done: .venv/packages.done
	$(BIN)/python -W ignore scripts/warm_up.py
	touch $@

.venv/packages.done: requirements/dev.txt setup.py | $(BIN)/uv system
	$(BIN)/uv pip install --quiet --python $(BIN)/python --require-hashes -r requirements/dev.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	printf "%s\n" "$(CURDIR)" "$(CURDIR)/portable/python" > "$$(echo .venv/lib/python3.*/site-packages)/setdown_portable.pth"
	touch $@

$(BIN)/uv: | system
	$(PYTHON) -m venv .venv
	awk '/^[^ ]/ { keep = /^uv==/ } keep' requirements/dev.txt > .venv/uv.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes -r .venv/uv.txt

system:
	@test "$$(uname -sm)" = "Linux x86_64" || { echo "The ROS wheels need Linux on x86_64: see docs/install.md"; exit 1; }
	@scripts/system_packages.sh build "$(PYTHON)"

# After the other packages, since apt runs one at a time.
browser: | system
	@scripts/system_packages.sh test
