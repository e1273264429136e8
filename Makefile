# Needs only make and Python 3.11 to 3.15. Every job brings .venv up to date first.

PYTHON ?= $(shell for name in python3 python python3.14 python3.13 python3.12 python3.11 python3.15; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 16))' 2>/dev/null && echo $$name && break; done)
INSTALL = $(or $(PYTHON),$(error found no Python 3.11 to 3.15; install one, or name it as PYTHON=...)) .ci/install.py
BIN := $(if $(filter Windows_NT,$(OS)),.venv/Scripts,.venv/bin)
RUN := $(BIN)/python -m

RUN_FLAGS := $(if $(filter-out 0,$(FRESH)),--fresh) $(if $(SCHEDULER),--scheduler $(SCHEDULER))
SLICES := $(sort $(basename $(notdir $(wildcard slices/*.toml))))
NOTEBOOKS := $(wildcard notebooks/*.ipynb notebooks/*/*.ipynb)
STRIP := --keep-id --extra-keys "metadata.papermill cell.metadata.papermill"

.PHONY: help venv setup test test-slow lint format lab slices league speed verify pins
# A slice uses every core itself.
.NOTPARALLEL:

help:
	@echo "make slice-ID   run a slice and write reports/slice-ID/; FRESH=1 ignores stored trials"
	@echo "                IDs: $(SLICES)"
	@echo "                SCHEDULER=ADDRESS plays on a Dask cluster, here and in the next two"
	@echo "make slices     run every slice, in order; reports/index.html shows the ladder"
	@echo "make league     set every engine's strength against its cost"
	@echo "make speed      measure this machine, and write reports/speed/; QUICK=1 only prints, and sooner"
	@echo "make verify     check the ledger, and the workspace against it"
	@echo "make test       run the quick tests; ARGS='-k NAME' goes to pytest, here and in the next"
	@echo "make test-slow  run the rest: clusters, kills, notebook kernels, soaks and the manual's pages"
	@echo "make lint       check style, types, layers, and that notebooks hold no output"
	@echo "make format     format the code and strip the notebooks"
	@echo "make lab        open the tour in JupyterLab; the explorer is beside it"
	@echo "make setup      make .venv with every extra"
	@echo "make pins       update constraints.txt after a change to the dependencies"

venv:
	@$(INSTALL)$(if $(filter slices slice-transfer% speed,$(MAKECMDGOALS)), --extra spiel)

setup:
	@$(INSTALL) --all-extras

slice-%: venv
	$(RUN) aetherjudge slice run $* $(RUN_FLAGS)

slices: venv
	$(RUN) aetherjudge slice run --all $(RUN_FLAGS)

league: venv
	$(RUN) aetherjudge league $(RUN_FLAGS)

speed: venv
	$(RUN) aetherjudge speed $(if $(filter-out 0,$(QUICK)),--quick)

verify: venv
	$(RUN) aetherjudge verify

test: MARKS := not slow
test-slow: MARKS := slow
test test-slow: venv
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "$(MARKS)" $(ARGS)

lint: venv
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(BIN)/lint-imports
	$(if $(NOTEBOOKS),$(RUN) nbstripout --verify $(STRIP) $(NOTEBOOKS))

format: venv
	$(RUN) ruff check --select I --fix .
	$(RUN) ruff format .
	$(if $(NOTEBOOKS),$(RUN) nbstripout $(STRIP) $(NOTEBOOKS))

# Terminals and `!` cells need `aetherjudge` on the PATH. Naming the shell avoids a login, which resets it.
lab: TERMINAL := $(if $(filter Windows_NT,$(OS)),,--ServerApp.terminado_settings="shell_command=$${SHELL:-sh}")
lab: venv
	PATH="$$(cd $(BIN) && pwd):$$PATH" $(RUN) jupyterlab --ServerApp.root_dir=. $(TERMINAL) notebooks/tour.ipynb

pins: venv
	$(RUN) uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make pins" --quiet --output-file constraints.txt
