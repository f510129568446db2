# Each NAME_test.c and NAME_bench.c is a program. Those in tests/solver and tests/bench/solver need
# only the solver's own libraries.
programs = $(patsubst %.c,$(BUILD)/%,$(filter %_$(1).c,$(call sources,$(2))))
SOLVER_TESTS := $(filter-out $(BUILD)/tests/solver/backends/%,$(call programs,test,tests/solver))
UNIT_TESTS := $(call programs,test,tests/protocol tests/daemon tests/client)
SOLVER_BENCHES := $(call programs,bench,tests/bench/solver)
TEST_SUPPORT := $(BUILD)/lib/libtest-support.a

$(TEST_SUPPORT): $(call objects,$(call sources,tests/support) $(wildcard protocol/files/geqdsk*.c) \
	protocol/files/input.c protocol/codec/text.c)

$(SOLVER_TESTS) $(SOLVER_BENCHES): $(BUILD)/%: $(BUILD)/obj/%.o $(TEST_SUPPORT) $(SOLVER)
	$(LINK) $(SOLVER_LIBS)

$(BUILD)/tests/bench/solver/large_bench: LDFLAGS += -Wl,--wrap=kernels_supported

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(TEST_SUPPORT) $(CLIENT) $(PROTOCOL) $(SOLVER)
	$(LINK) $(CLIENT_LIBS) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

run_each = @set -e; for program in $(1); do echo "$$program"; $$program; done

PYTEST = MARGIND_BUILD=$(BUILD) $(PYTHON) -m pytest -q -rfEs

# Each program's run is a target, so that -j runs them side by side.
runs = $(patsubst $(BUILD)/%,run/%,$(1))
run/%: $(BUILD)/%
	@echo $< && $<

.PHONY: test test-quick test-solver test-unit test-system test-threads bench bench-solver lint \
	lint-format lint-python
test: test-solver test-unit test-system
test-solver: $(call runs,$(SOLVER_TESTS))
test-unit: $(call runs,$(UNIT_TESTS))

# These keep deadlines, so they wait until the other tests have left the cores.
test-system: all $(EXAMPLES) $(if $(SANITIZE),,installable) \
		| $(if $(filter test,$(MAKECMDGOALS)),test-solver test-unit)
	$(PYTEST) tests/system

test-quick: all $(call runs,$(SOLVER_TESTS) $(UNIT_TESTS))
	$(PYTEST) $(addprefix tests/system/test_,structure.py marginctl.py)

# What runs on several threads, for `make SANITIZE=thread`.
test-threads: all $(BUILD)/bin/margind-rigged \
		$(addprefix run/tests/solver/,support/team_test eigen/eigen_test driver/plan_test)
	$(PYTEST) $(addprefix tests/system/test_,daemon.py faults.py overlap.py recording.py)

bench: bench-solver

bench-solver: $(SOLVER_BENCHES)
	$(call run_each,$^)

CODE_FOLDERS := $(wildcard solver protocol daemon client deploy tests)
C_FILES := $(call sources,$(CODE_FOLDERS)) $(MPI_SOURCE)
PYTHON_FILES := $(shell find $(CODE_FOLDERS) -name '*.py')

lint: lint-format lint-python $(addprefix tidy/,$(C_FILES))

lint-format:
	@clang-format --dry-run --Werror $(C_FILES) \
		$(shell find $(CODE_FOLDERS) -name '*.h' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp')

lint-python:
	$(PYTHON) -m flake8 $(PYTHON_FILES)
	$(PYTHON) -m mypy --strict $(filter-out tests/% client/python/%,$(PYTHON_FILES))

tidy/tests/system/rig/manual_0_1_0.c: CPPFLAGS += -Isolver -Iclient/library
tidy/%.c: %.c
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) $(CPPFLAGS)

include tests/system/daemon.mk
include tests/fuzz/fuzz.mk tests/survey/survey.mk
include tests/system/page.mk
include tests/bench/service/service.mk
include tests/bench/magnetics/magnetics.mk
include tests/bench/peers.mk
