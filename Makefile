# Variables narrow a run: make table4 DATA=GLIOMA REPEATS=5 DEVICE=cpu
PYTHON ?= python3
TORCH ?= torch==2.13.0
VENV ?= .venv
OUT ?= results
# For the benchmark only, and without their dependencies, which would downgrade ours.
AUTHORS_PACKAGES := stg==0.1.2 lassonet==0.0.21 six sortedcontainers tqdm skglm==0.5 \
	ipss==1.1.13 pyHSICLasso==1.4.2 future seaborn mrmr-selection==0.2.8 category_encoders \
	skrebate==0.8.4

BIN := $(VENV)/bin
PIP := $(BIN)/pip install --quiet $(PIP_FLAGS)
# UV=1 leaves only torch to pip, which may be set up to find a smaller build of it.
INSTALL := $(if $(UV),$(BIN)/uv pip install --quiet --python $(BIN)/python,$(PIP))
USABLE := $(VENV)/.usable
READY := $(VENV)/.installed
ON_DEVICE := $(if $(DEVICE),--device $(DEVICE))
NARROWED := $(if $(REPEATS),--repeats $(REPEATS)) $(if $(DATA),--data $(DATA)) $(ON_DEVICE)
PLOT := $(BIN)/fsbench plot

.PHONY: install demo test pytest lint coverage smoke arena table1 table4 table5 bfs figures results peers \
	bench gpu-check dist-check lowest-check cli-reference site

install: $(READY)

# fsbench alone; the tools that the tests need are a step of their own.
$(USABLE): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) '$(TORCH)' $(if $(UV),--no-deps uv)
	$(INSTALL) --editable .
	$(BIN)/python -c 'import xgboost' 2> /dev/null || $(INSTALL) --editable '.[xgboost]'
	touch $@

$(READY): $(USABLE)
	$(INSTALL) --editable '.[cluster,dev]'
	touch $@

# The five commands of the README, on bundled data.
DEMO := --method sabce --data planted --preset quick --repeats 4

demo: $(USABLE)
	$(BIN)/fsbench fetch planted
	$(BIN)/fsbench train $(DEMO)
	$(BIN)/fsbench select $(DEMO) --top 10
	$(BIN)/fsbench evaluate $(DEMO) --top 5,10
	$(BIN)/fsbench compare $(DEMO) --top 5,10 --out demo
	$(BIN)/fsbench discover --data breast_cancer --max-size 10 --out demo

test: lint site pytest

pytest: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal --quiet

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each module's share of lines run, the least tested first. Worker processes count too.
coverage: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal --quiet --cov

smoke: $(READY)
	$(BIN)/pytest --quiet -m smoke

arena table1 table4 table5 bfs: $(USABLE)
	$(strip $(BIN)/fsbench run $@ --out $(OUT) $(NARROWED))

# The SABCE paper's Figures 2 to 8. MU and BOTTLENECK set the size of Figure 3.
MU ?= 0,0.1,0.3,0.6,1
BOTTLENECK ?= --set max_rows=2500 --set epochs=200
DRAW = $(strip --out $(OUT)/figures $(ON_DEVICE)) --name

figures: $(USABLE)
	$(PLOT) gates --data ALLAML,Prostate_GE,GLIOMA,MNIST,ISOLET,COIL20 $(DRAW) gates
	$(PLOT) gates --data COIL20 --sweep lambda1=0.01,0.001,0.0001 $(DRAW) lambda1
	$(PLOT) gates --data COIL20 --sweep lambda2=0.01,0.001,0.0001 $(DRAW) lambda2
	$(PLOT) bottleneck --data MNIST $(BOTTLENECK) --sweep mu1=$(MU) --sweep mu2=$(MU) $(DRAW) bottleneck
	$(PLOT) accuracy --data ALLAML,Prostate_GE,GLIOMA --metric accuracy --repeats 5 $(DRAW) accuracy
	$(PLOT) accuracy --data MNIST,ISOLET --top 5,10,20,50,100 --repeats 1 $(DRAW) accuracy-tall
	$(PLOT) overlap --data ALLAML,Prostate_GE $(DRAW) overlap
	$(PLOT) gates --method stg --data ALLAML,Prostate_GE,GLIOMA --sweep penalty=0.00001,0.0001,0.001,0.01,0.1 $(DRAW) stg

# Everything in results/. The study files are those of the manual's smaller tables.
results: arena table1 table4 table5 bfs figures peers
	for study in benchmarks/studies/*.toml; do $(BIN)/fsbench run $$study --out $(OUT) $(ON_DEVICE) || exit; done
	for study in discovery cohorts clinical; do $(BIN)/python -m benchmarks $${study}-study --out $(OUT) || exit; done
	$(BIN)/python -m benchmarks false-discoveries $(OUT)
	$(BIN)/python -m benchmarks claims $(OUT)

peers: $(READY)
	$(INSTALL) --no-deps $(AUTHORS_PACKAGES)
	test -d build/peers || $(BIN)/pip install --quiet --no-warn-conflicts --target build/peers scanpy==1.11.5

bench: peers
	$(BIN)/python -m benchmarks $(ON_DEVICE) $(PARTS)

# Needs no .venv of its own: make gpu-check PYTHON=python, in any environment with a CUDA torch.
gpu-check:
	$(PYTHON) -m benchmarks gpu-check --out $(OUT) $(ON_DEVICE)

dist-check: $(READY)
	PYTHON='$(PYTHON)' TORCH='$(TORCH)' BIN='$(BIN)' bash .ci/dist-check

# The tests, on the lowest version of each dependency that pyproject.toml admits. docs/cli.md is
# left out, since each Typer words its help differently.
lowest-check: $(READY)
	$(PIP) uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --quiet --python build/lowest --resolution lowest-direct --editable '.[cluster,xgboost]'
	$(BIN)/uv pip install --quiet --python build/lowest boruta hypothesis liac-arff pytest pytest-timeout pytest-xdist
	build/lowest/bin/pytest --numprocesses auto --maxprocesses 4 --quiet -k 'not reference_is_current'

cli-reference: $(READY)
	$(BIN)/python docs/cli_reference.py

# The manual as a site, in build/site. A link that leads nowhere is an error.
site: $(READY)
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
