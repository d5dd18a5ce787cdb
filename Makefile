# Each target makes its own virtual environment, in .venv.
PYTHON ?= python$(shell cat .python-version)
BIN = .venv/bin

.PHONY: demo test lint docs pictures bench

.venv/with-%: setup.py
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

demo: .venv/with-plot
	$(BIN)/python demos/quickstart.py --save figures
	@echo "The picture is in figures/quickstart.png"

test: .venv/with-test
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/with-dev
	$(BIN)/sphinx-build -W -q docs docs/_build

pictures: .venv/with-test
	for demo in demos/[a-z]*.py; do $(BIN)/python $$demo --save docs/pictures || exit 1; done

# make bench DATA=folder rewrites the figures of docs/performance.rst, in about 45 minutes.
bench: .venv/with-bench
	$(BIN)/python benchmarks/compare.py --data "$(DATA)" --publish
	$(BIN)/python benchmarks/growth.py docs/pictures/growth.png
	for name in scale startup bridge; do $(BIN)/python benchmarks/$$name.py --publish || exit 1; done
	$(BIN)/python benchmarks/cliffs.py 200 --first 40000 --largest 10000 --publish
	$(BIN)/python benchmarks/cliffs.py 60 --first 41000 --publish
	$(BIN)/python benchmarks/stress.py 7000 --first 30000 --wide --publish
	$(BIN)/python benchmarks/stress.py 12000 --publish
