$(BUILD)/tests/bench/magnetics/%_bench: $(BUILD)/obj/tests/bench/magnetics/%_bench.o \
		$(TEST_SUPPORT) $(PROTOCOL) $(SOLVER)
	$(LINK) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

.PHONY: bench-magnetics bench-coverage
bench: bench-magnetics
bench-magnetics: all $(BUILD)/tests/bench/magnetics/fit_bench
	MARGIND_BUILD=$(BUILD) PYTHONPATH=tests/system $(PYTHON) tests/bench/magnetics/latency.py

# The stated errors against the truth, over COVERAGE_SHOTS simulated discharges. Some minutes.
COVERAGE_SHOTS ?= 2
bench-coverage: $(BUILD)/tests/bench/magnetics/coverage_bench
	$< $(COVERAGE_SHOTS)
