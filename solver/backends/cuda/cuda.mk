# The kernels are a module of their own, which only --backend cuda loads. It is built where nvcc is
# found; CUDA=no leaves it out.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_ARCH ?= sm_90
NVCC_ARCHS := $(if $(filter no,$(CUDA)),,$(if $(NVCC),$(shell $(NVCC) --list-gpu-code 2>/dev/null)))
CUDA ?= $(if $(filter $(CUDA_ARCH),$(NVCC_ARCHS)),yes,no)
CUDA_MODULE := $(BUILD)/lib/margind/cuda.so
CUDA_SOURCES := solver/backends/cuda/kernels/module.cu $(wildcard solver/backends/cuda/kernels/*.cuh) \
	solver/backends/cuda/device.h solver/energy/formulas.h solver/surfaces/quantities.h

$(CUDA_MODULE): $(CUDA_SOURCES)
	@mkdir -p $(@D)
	$(or $(NVCC),nvcc) -std=c++17 -O2 -lineinfo -arch=$(CUDA_ARCH) -I. -shared -cudart static \
		-Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra $(NVCCFLAGS) -o $@ $<

.PHONY: install-cuda uninstall-cuda
ifeq ($(CUDA),yes)
all: $(CUDA_MODULE)
install: install-cuda
endif
uninstall: uninstall-cuda

install-cuda: $(CUDA_MODULE)
	$(call install_module,$<)
	install -Dm644 -t "$(DESTDIR)$(DATADIR)/doc/margind/examples" deploy/margind-cuda.conf

uninstall-cuda:
	$(call uninstall_module,$(CUDA_MODULE))
