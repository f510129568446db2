#include "solver/mesh/resolution.h"

#include "solver/support/numeric.h"

static const struct resolution LEVELS[RESOLUTION_LEVELS] = {
	{.order = 2, .density = 5, .reach = 0.8},
	{.order = 3, .density = 5.5, .reach = 1},
	{.order = 4, .density = 5.7, .reach = 1.45},
	{.order = 4, .density = 11, .reach = 2},
	{.order = 4, .density = 20, .reach = 2.7, .fineness = 1},
	{.order = 4, .density = 36, .reach = 3.5, .fineness = 2},
};

struct resolution resolution_of_level(int level)
{
	struct resolution resolution = LEVELS[level];
	resolution.level = level;
	return resolution;
}

bool resolution_is_given(const struct margin_options *options)
{
	return options->elements || options->order || options->harmonics;
}

struct resolution resolution_as_given(const struct margin_options *options, int level)
{
	struct resolution resolution = resolution_of_level(level);
	if (options->order) {
		/* What a lower order loses, more elements make up. */
		resolution.density *= fmax(1, square((double)resolution.order / options->order));
		resolution.order = options->order;
		/* A high order would be wasted on coarse surfaces. */
		resolution.fineness = int_max(resolution.fineness, (options->order - 1) / 2);
	}
	resolution.elements = options->elements;
	resolution.harmonics = options->harmonics;
	return resolution;
}
