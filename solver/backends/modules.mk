# The CUDA kernels and the calls to MPI are modules that only their --backend loads. Each is built
# where its compiler is found; CUDA=no and MPI=no leave them out.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_ARCH ?= sm_90
NVCC_ARCHS := $(if $(filter no,$(CUDA)),,$(if $(NVCC),$(shell $(NVCC) --list-gpu-code 2>/dev/null)))
CUDA ?= $(if $(filter $(CUDA_ARCH),$(NVCC_ARCHS)),yes,no)
CUDA_MODULE := $(BUILD)/lib/margind/cuda.so
CUDA_SOURCES := solver/backends/cuda/kernels/module.cu $(wildcard solver/backends/cuda/kernels/*.cuh) \
	solver/backends/cuda/device.h solver/energy/formulas.h solver/surfaces/quantities.h

$(CUDA_MODULE): $(CUDA_SOURCES)
	$(call making,NVCC) $(or $(NVCC),nvcc) -std=c++17 -O2 -lineinfo -arch=$(CUDA_ARCH) -I. -shared \
		-cudart static -Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra $(NVCCFLAGS) -o $@ $<

ifndef MPICC
MPICC := $(shell for cc in mpicc mpicc.mpich mpicc.openmpi; do \
	$$cc -E -include mpi.h -x c /dev/null >/dev/null 2>&1 && echo $$cc && break; done)
endif
MPI ?= $(if $(MPICC),yes,no)
MPI_MODULE := $(BUILD)/lib/margind/mpi.so

$(MPI_MODULE): $(MPI_SOURCE) solver/backends/mpi/transport.h
	$(call making,MPICC) $(or $(MPICC),mpicc) $(LANGUAGE) $(WARNINGS) -O2 -g -fPIC -shared \
		-Wl,--as-needed -o $@ $<

tidy/$(MPI_SOURCE): CPPFLAGS += $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))

MODULES := $(if $(filter yes,$(CUDA)),$(CUDA_MODULE)) $(if $(filter yes,$(MPI)),$(MPI_MODULE))
all: $(MODULES)
