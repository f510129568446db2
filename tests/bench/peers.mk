# The eigensolver beside those that Debian packages, and the plot of the preconditioners.
PEERS_BENCH := $(BUILD)/tests/bench/peers_bench

$(PEERS_BENCH): $(BUILD)/obj/tests/bench/peers_bench.o $(TEST_SUPPORT) $(SOLVER)
	$(LINK) -larpack $(SOLVER_LIBS)

.PHONY: bench-peers plot-convergence
bench: bench-peers

# Debian's Python finds the complex builds through these two variables.
bench-peers: $(PEERS_BENCH)
	$< $(BUILD)/matrix.bands
	PETSC_DIR=$(firstword $(wildcard /usr/lib/petscdir/petsc*/*-complex)) \
		SLEPC_DIR=$(firstword $(wildcard /usr/lib/slepcdir/slepc*/*-complex)) \
		$(PYTHON) tests/bench/slepc_bench.py $(BUILD)/matrix.bands
	rm $(BUILD)/matrix.bands

plot-convergence: $(BUILD)/tests/bench/solver/convergence_bench
	$< | $(PYTHON) tests/bench/plot_convergence.py docs/convergence.png
