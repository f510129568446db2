# make bench-mpi   ranks against threads, up to this host's cores
# `make test-solver` tests the back end over socket pairs, which needs no MPI; the system tests run
# it under mpiexec.
MPI_TEST := $(BUILD)/tests/solver/backends/mpi/mpi_test
MPI_BENCH := $(BUILD)/bench/mpi_bench

$(MPI_TEST): $(call objects,tests/solver/backends/mpi/mpi_test.c tests/solver/backends/mpi/forked_ranks.c) $(TEST_SUPPORT) $(SOLVER)
	$(LINK) -Wl,--wrap=module_load $(SOLVER_LIBS)

# It lies one folder down, like the programs, to find the module as they do.
$(MPI_BENCH): $(BUILD)/obj/tests/solver/backends/mpi/mpi_bench.o $(TEST_SUPPORT) $(SOLVER)
	$(LINK) $(SOLVER_LIBS)

.PHONY: test-mpi bench-mpi
test-solver: | test-mpi
test-mpi: $(MPI_TEST)
	$<

ifeq ($(MPI),yes)
bench: bench-mpi
endif
bench-mpi: $(MPI_BENCH) $(MPI_MODULE)
	@set -e; for ranks in 2 4 8 16 32 64; do if [ $$ranks = 2 ] || [ $$ranks -le $$(nproc) ]; then \
		$< threads $$ranks; MARGIND_BUILD=$(BUILD) tests/solver/backends/mpi/launch $$ranks $< ranks 1; fi; done
