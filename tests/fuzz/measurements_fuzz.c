/* Any bytes, as a machine description or as measurements, are refused in words or fitted. */
#include "protocol/files/machine_file.h"
#include "protocol/files/measurement_file.h"
#include "protocol/messages/measurements.h"
#include "solver/reconstruction/reconstruction.h"

#include <assert.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

static struct margin_reconstructor *reconstructor;

__attribute__((destructor)) static void finish(void)
{
	margin_reconstructor_destroy(reconstructor);
}

static void fit_slice(const json_t *slice)
{
	static struct margin_machine *machine;
	static struct margin_magnetics magnetics;
	static struct margin_verdict verdict;
	char why[MARGIN_DETAIL_SIZE];
	if (!machine) {
		machine = machine_file_read("tests/fuzz/measurements/machine.json", why);
		assert(machine);
		reconstructor = margin_reconstructor_create(machine, why);
	}
	if (!measurements_decode(slice, machine, &magnetics, why)) {
		assert(why[0] != '\0');
	} else if (margin_reconstruct(reconstructor, &magnetics, NULL, &verdict)) {
		assert(isfinite(margin_reconstructor_export(reconstructor)->psi_axis));
	} else {
		assert(verdict.detail[0] != '\0');
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char path[32], why[MARGIN_DETAIL_SIZE];
	int descriptor = memfd_create("input", 0);
	ssize_t written = write(descriptor, data, size);
	assert(written == (ssize_t)size);
	snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

	struct margin_machine *machine = machine_file_read(path, why);
	assert(machine || why[0] != '\0');
	machine_file_free(machine);

	struct measurement_file *file = measurement_file_open(path, why);
	assert(file || why[0] != '\0');
	json_t *slice;
	enum measurement_status status;
	while (file && (status = measurement_file_next(file, &slice, why)) != MEASUREMENT_END) {
		if (status == MEASUREMENT_SLICE) {
			fit_slice(slice);
			json_decref(slice);
		}
	}
	measurement_file_close(file);
	close(descriptor);
	return 0;
}
