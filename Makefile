PYTHON ?= python3
# `make run DEVICE=gpu` installs FAISS for CUDA in place of its CPU build.
DEVICE ?= $(if $(wildcard .venv/installed-gpu),gpu,cpu)
BIN := .venv/bin
FOR_RUNNING := .venv/installed-$(DEVICE)
INSTALLED := $(FOR_RUNNING)-dev

.PHONY: run test install lint docs lock gpu-check

run: $(FOR_RUNNING)
	@$(BIN)/conceptatlas run $(ARGS)

# The tests run side by side, where a library's own threads would only wait for each other.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE \
		$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

install: $(INSTALLED)

gpu-check:
	$(MAKE) install DEVICE=gpu
	$(BIN)/python benchmarks/gpu.py
	$(BIN)/pytest -m gpu

lint: $(INSTALLED) node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint
	node_modules/.bin/eslint workflow

docs: $(INSTALLED)
	$(BIN)/python docs/write_reference.py
	$(BIN)/mkdocs build

node_modules: package.json
	npm install --silent --no-package-lock --ignore-scripts
	@touch $@

lock: $(INSTALLED)
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --quiet -o requirements.lock $(ARGS)

$(FOR_RUNNING): EXTRAS = $(DEVICE),algorithms
$(INSTALLED): EXTRAS = $(DEVICE),algorithms,dev
$(FOR_RUNNING) $(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"conceptatlas needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	@case "$(DEVICE)" in cpu|gpu) ;; *) echo "DEVICE must be cpu or gpu." >&2; exit 1;; esac
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@rm -f .venv/installed-*
	@# The two FAISS builds own the same files, so neither may be installed over the other.
	@$(BIN)/pip uninstall --quiet --quiet --yes faiss-cpu faiss-gpu
	@echo "Installing into .venv, which takes a few minutes."
	@$(BIN)/pip install --quiet --no-compile --constraint requirements.lock --editable ".[$(EXTRAS)]"
	@# pip would compile on one core. Some packages ship files that do not compile, which is harmless.
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests?/' .venv/lib workflow >/dev/null 2>&1 || true
	@touch $(FOR_RUNNING) $@
