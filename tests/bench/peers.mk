# The eigensolver beside those that Debian packages, and the plot of the preconditioners.
PEERS_BENCH := $(BUILD)/tests/bench/peers_bench

$(PEERS_BENCH): $(BUILD)/obj/tests/bench/peers_bench.o $(TEST_SUPPORT) $(SOLVER)
	$(LINK) -larpack $(SOLVER_LIBS)

.PHONY: bench-peers plot-convergence
bench: bench-peers

# Debian keeps the complex builds off Python's path.
SLEPC_PATH = $(subst $() ,:,$(wildcard /usr/lib/*cdir/*/*-complex/lib/python3/dist-packages))
bench-peers: $(PEERS_BENCH)
	$< $(BUILD)/matrix.bands
	PYTHONPATH=$(SLEPC_PATH) $(PYTHON) tests/bench/slepc_bench.py $(BUILD)/matrix.bands
	rm $(BUILD)/matrix.bands

plot-convergence: $(BUILD)/tests/bench/solver/convergence_bench
	$< | $(PYTHON) tests/bench/plot_convergence.py docs/convergence.png
