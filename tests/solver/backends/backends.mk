# make test-cuda       the CUDA back end's test on this host's GPU; it fails if there is none
# make sanitize-cuda   most of it under each tool of compute-sanitizer
# make bench-cuda      its timings
# `make test-solver` runs the same test with the kernels emulated on the CPU.
CUDA_TEST := $(BUILD)/tests/solver/backends/cuda/cuda_test
CUDA_BENCH := $(BUILD)/tests/solver/backends/cuda/cuda_bench
CUDA_EMULATED := $(BUILD)/tests/solver/backends/cuda/emulated.so
INTERPOSE := $(BUILD)/obj/tests/solver/backends/cuda/interpose.o

$(CUDA_TEST) $(CUDA_BENCH): $(BUILD)/%: $(BUILD)/obj/%.o $(INTERPOSE) $(TEST_SUPPORT) $(SOLVER)
	$(LINK) -Wl,--wrap=backend_create $(SOLVER_LIBS)

# With --backend cuda, this marginctl gives every matrix to the device, however small.
$(BUILD)/bin/marginctl-device-only: $(MARGINCTL_OBJECTS) $(INTERPOSE) $(CLIENT) $(PROTOCOL) $(SOLVER)
	$(LINK) -Wl,--wrap=backend_create $(PROTOCOL_LIBS) $(MARGINCTL_SOLVER_LIBS)

$(CUDA_EMULATED): $(CUDA_SOURCES) $(wildcard tests/solver/backends/cuda/emulator/*)
	$(call making,CXX) $(CXX) -std=c++17 -O2 -Wall -Wextra -Wno-unknown-pragmas -fPIC -shared \
		-fcf-protection=none -fvisibility=hidden -I. \
		-Itests/solver/backends/cuda/emulator -o $@ -x c++ $< $(filter %.cpp,$^)

.PHONY: test-cuda test-cuda-emulated sanitize-cuda bench-cuda
test-solver: test-cuda-emulated
test-system: $(CUDA_EMULATED)

test-cuda-emulated: $(CUDA_TEST) $(CUDA_EMULATED)
	$^ emulated

test-cuda: $(CUDA_TEST) $(CUDA_MODULE)
	$^

sanitize-cuda: $(CUDA_TEST) $(CUDA_MODULE)
	for tool in memcheck initcheck racecheck synccheck; do \
		compute-sanitizer --tool $$tool --error-exitcode 1 $^ sanitized || exit; done

bench-cuda: $(CUDA_BENCH) $(CUDA_MODULE)
	$^ tests/data/dshape_P1.35.geqdsk tests/data/dshape_P1.10.geqdsk \
		$(wildcard ../shared/equilibria/public/diiid-145419-efit.geqdsk)

# make bench-mpi   ranks against threads, up to this host's cores
# `make test-solver` tests the back end over socket pairs, which needs no MPI; the system tests run
# it under mpiexec.
MPI_TEST := $(BUILD)/tests/solver/backends/mpi/mpi_test
MPI_BENCH := $(BUILD)/bench/mpi_bench
LOOPBACK_ONLY := $(BUILD)/tests/solver/backends/mpi/loopback_only.so

$(LOOPBACK_ONLY): tests/solver/backends/mpi/loopback_only.c
	$(call making,CC) $(CC) $(LANGUAGE) $(WARNINGS) -O2 -fPIC -shared -o $@ $<

$(MPI_TEST): $(call objects,tests/solver/backends/mpi/mpi_test.c tests/solver/backends/mpi/forked_ranks.c) $(TEST_SUPPORT) $(SOLVER)
	$(LINK) -Wl,--wrap=module_load $(SOLVER_LIBS)

# It lies one folder down, like the programs, to find the module as they do.
$(MPI_BENCH): $(BUILD)/obj/tests/solver/backends/mpi/mpi_bench.o $(TEST_SUPPORT) $(SOLVER)
	$(LINK) $(SOLVER_LIBS)

.PHONY: test-mpi bench-mpi
test-system bench-mpi: $(LOOPBACK_ONLY)
test-solver: test-mpi
test-mpi: $(MPI_TEST)
	$<

ifeq ($(MPI),yes)
bench: bench-mpi
endif
bench-mpi: $(MPI_BENCH) $(MPI_MODULE)
	@set -e; for ranks in 2 4 8 16 32 64; do if [ $$ranks = 2 ] || [ $$ranks -le $$(nproc) ]; then \
		$< threads $$ranks; MARGIND_BUILD=$(BUILD) tests/solver/backends/mpi/launch $$ranks $< ranks 1; fi; done
