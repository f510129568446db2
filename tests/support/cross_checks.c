#include "tests/support/cross_checks.h"

const struct likeness PLASMA = {.n = 1,
				.q0 = 1.2,
				.q_min = 1.2,
				.q95 = 4,
				.beta_n = 2,
				.li = 0.8,
				.cut_rho = 0.997,
				.elements = 17,
				.lambda_per_margin = 2};

struct estimate at(double margin)
{
	return (struct estimate){.definite = margin > 0, .margin = margin, .lambda = 2 * margin};
}

struct cross_check check_of(double margin, double drop, double balance_doubt)
{
	return (struct cross_check){.likeness = PLASMA,
				    .first = at(margin),
				    .finest = at(margin - drop),
				    .resolution_error = 0.01,
				    .doubts.of_balance = balance_doubt};
}

struct recollection after_two(struct cross_check earlier, struct cross_check later)
{
	return recollection_add(recollection_add((struct recollection){0}, earlier), later);
}

void grow_older(struct recollection *memory, int snapshots)
{
	for (int i = 0; i < snapshots; i++) {
		recollection_grow_older(memory);
	}
}
