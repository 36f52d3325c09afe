PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CORPORA ?= ../shared/corpora
LABELLED ?= $(CORPORA)/helpline/train.jsonl $(wildcard data/*-train.jsonl*) data/public-labels.jsonl.gz
TRAIN = $(BIN)/stream-coref train $(LABELLED) --texts $(CORPORA)/unlabelled.jsonl --auxiliary $(CORPORA)/gum/train.jsonl

.PHONY: bench broker chaos demo lint model test

demo: $(VENV)/.installed  ## Resolve a bundled call
	$(BIN)/stream-coref resolve examples/call.txt --output text

test: $(VENV)/.tested  ## Run the tests
	$(BIN)/python -m pytest

lint: $(VENV)/.linted  ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

broker:  ## Run Apache Kafka on 127.0.0.1:9092 until Ctrl-C; needs Java 17 and Maven
	$(PYTHON) -m tests.broker

chaos: $(VENV)/.tested  ## Break workers and the broker, then compare the output with the library's
	$(BIN)/python -m tests.service.chaos $(CHAOS)

bench: $(VENV)/.trainable  ## Time and score stream-coref beside its peers; CoreNLP needs Java 17 and Maven
	$(BIN)/python -m benchmarks.compare $(if $(CORPUS),--corpus '$(CORPUS)') $(if $(DEV),--dev '$(DEV)') $(BENCH)

model: runs/taught.jsonl  ## Train a model into runs/model; give the command again to resume
	$(TRAIN) $< --start-from runs/first/checkpoint.pt --heads 8 --neurons 576 --epochs 4 --seed 1 --out runs/model
	$(BIN)/stream-coref fit $(CORPORA)/helpline/train.jsonl data/written-train.jsonl \
		--unlabelled $(CORPORA)/unlabelled.jsonl --model runs/model --out runs/model

runs/taught.jsonl: | $(VENV)/.trainable
	$(TRAIN) --epochs 3 --out runs/first
	$(TRAIN) --teacher --start-from runs/first/checkpoint.pt --out runs/teacher
	$(BIN)/stream-coref label $(CORPORA)/unlabelled.jsonl --skip data/public-labels.jsonl.gz \
		--teacher runs/teacher/checkpoint.pt --model runs/first --out $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.tested: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@

$(VENV)/.linted: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[lint,test]'
	touch $@

$(VENV)/.trainable: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[train]'
	touch $@
