/* Times the fit alone, and prints one JSON object. Usage: fit_bench MACHINE MEASUREMENTS */
#include "protocol/files/machine_file.h"
#include "protocol/files/measurement_file.h"
#include "protocol/messages/measurements.h"
#include "solver/reconstruction/reconstructor.h"
#include "tests/support/yardstick.h"

#include <err.h>

enum { SLICES_MAX = 1000, REPEATS = 10 };

/* A pushed fit has to iterate, and does none of a slice's one-off work. */
static double time_iteration_us(struct margin_reconstructor *reconstructor, int repeat)
{
	struct fit *fit = &reconstructor->fit;
	double push[AMPLITUDES] = {[TERM_PEAKING] = repeat % 2 ? 0 : 0.02};
	fit->iterations = 0;
	int64_t start_ns = clock_mono_ns();
	fit_converge(fit, &reconstructor->solution, SCREEN_CLEAR, push);
	return 1e-3 * (double)(clock_mono_ns() - start_ns) / fit->iterations;
}

int main(int argc, char **argv)
{
	static struct margin_magnetics magnetics;
	static struct margin_verdict verdict;
	static double iteration_us[SLICES_MAX * REPEATS], slice_ms[SLICES_MAX],
		iterations[SLICES_MAX];
	char why[MARGIN_DETAIL_SIZE] = "usage: fit_bench MACHINE MEASUREMENTS";
	double yardstick_s = yardstick_seconds();
	int64_t start_ns = clock_mono_ns();
	struct margin_machine *machine = argc == 3 ? machine_file_read(argv[1], why) : NULL;
	struct margin_reconstructor *reconstructor =
		machine ? margin_reconstructor_create(machine, why) : NULL;
	double start_ms = 1e-6 * (double)(clock_mono_ns() - start_ns);
	struct measurement_file *file = reconstructor ? measurement_file_open(argv[2], why) : NULL;
	if (!file) {
		errx(1, "%s", why);
	}
	int count = 0;
	json_t *slice;
	while (count < SLICES_MAX &&
	       measurement_file_next(file, &slice, why) == MEASUREMENT_SLICE) {
		if (measurements_decode(slice, machine, &magnetics, why) &&
		    margin_reconstruct(reconstructor, &magnetics, NULL, &verdict)) {
			slice_ms[count] = reconstructor->report.elapsed_ms;
			iterations[count] = reconstructor->report.iterations;
			for (int k = 0; k < REPEATS; k++) {
				iteration_us[count * REPEATS + k] =
					time_iteration_us(reconstructor, k);
			}
			count++;
		}
		json_decref(slice);
	}
	if (count == 0) {
		errx(1, "no slice could be fitted");
	}
	printf("{\"yardstick_s\": %g, \"start_ms\": %g, \"iteration_us\": %g, \"slice_ms\": %g, "
	       "\"iterations\": %g}\n",
	       yardstick_s, start_ms, yardstick_quantile(iteration_us, count * REPEATS, 0.5),
	       yardstick_quantile(slice_ms, count, 0.5),
	       yardstick_quantile(iterations, count, 0.5));
	measurement_file_close(file);
	margin_reconstructor_destroy(reconstructor);
	machine_file_free(machine);
	return 0;
}
