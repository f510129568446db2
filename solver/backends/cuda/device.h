/* What the solver asks of the module that holds the CUDA kernels. C and CUDA C++ both read this.
 * Pointers inside these structs are device addresses, and sizes count tiles. */
#ifndef SOLVER_BACKENDS_CUDA_DEVICE_H
#define SOLVER_BACKENDS_CUDA_DEVICE_H

#include "solver/surfaces/quantities.h"

#include <stdbool.h>
#include <stddef.h>

/* Raise the number with any change to this file: a stale module is then refused. */
#define DEVICE_METHODS device_methods_1

enum {
	DEVICE_TILE = 8,
	DEVICE_ORDER_MAX = 6,
	DEVICE_STENCIL = 4,
	DEVICE_TERMS_MAX = 3,
	DEVICE_SUMS_MAX = 6,
	DEVICE_DOTS_MAX = 12,
	DEVICE_DOT_CHUNKS = 64,
};

struct __attribute__((aligned(16))) device_complex {
	double re, im;
};

/* Even columns, then odd ones, each by rows: a warp reads a tensor core's operand in two loads. */
struct device_tile {
	struct device_complex entries[DEVICE_TILE * DEVICE_TILE];
};
#define DEVICE_TILE_INDEX(row, column) (32 * ((column) % 2) + 4 * (row) + (column) / 2)

/* Vectors are laid out as on the host. */
struct device_strip {
	double re[DEVICE_TILE], im[DEVICE_TILE];
};

/* Tiles are ordered as in struct block. */
struct device_block {
	struct device_tile *tiles;
	short rows, columns;
	bool lower;
};

/* The removal of one group of unknowns from between an inner group (0) and an outer one (1). */
struct device_step {
	struct device_block pivot;     /* becomes L, with its diagonal tiles inverted */
	struct device_block inverse;   /* receives L^-H for the solves, unless it is empty */
	struct device_block sides[2];  /* their columns are the pivot's */
	struct device_block onward[2]; /* the diagonal blocks of the two sides */
	struct device_block bridge;    /* their coupling */
	int bridge_rows;	       /* the side that gives the bridge its rows */
	int at, side_at[2];	       /* offsets in a vector */
};

/* Steps that are taken at once. */
struct device_level {
	const struct device_step *steps;
	int count;
	int pivot_size, side_size; /* the largest */
	bool chained;		   /* each step's outer side is the next one's inner side */
	bool bridges_exist;	   /* they hold something before the step */
};

struct device_station {
	struct surface_profiles profiles;
	int first_tile;
	const double *metric; /* [real, imaginary][term][d], for d below the station's harmonics */
};

/* As struct quadrature_point. */
struct device_point {
	double nq, d_psi, weight, current_slope, station_weights[DEVICE_STENCIL];
	int first_station;
};

/* The first tile of harmonics at an element's ends, which have only those that the neighbour has
 * too, and the first and the count inside it. */
struct device_element {
	int inner_first_tile, outer_first_tile, first_tile, tiles;
};

struct device_energy {
	int n, m_low, order, stencil, element_count;
	int widest; /* band */
	double weights[DEVICE_ORDER_MAX];
	double value[DEVICE_ORDER_MAX][DEVICE_ORDER_MAX + 1];
	double slope[DEVICE_ORDER_MAX][DEVICE_ORDER_MAX + 1];

	/* A station's step removes b from between y' and X, which leaves the density. */
	const struct device_station *stations;
	struct device_level station_steps;

	/* An element is made in the storage of the step that removes its interior. One more step
	 * has the blocks of the edge. */
	const struct device_element *elements;
	const struct device_point *points;
	const struct device_step *element_steps;
	struct device_block edge_edge, probe_edge, probe_probe;

	const unsigned char *held; /* for each strip, a bit for each unknown held at zero */
};

struct device_sum {
	struct device_strip *to;
	int count;
	const struct device_strip *terms[DEVICE_TERMS_MAX];
	struct device_complex factors[DEVICE_TERMS_MAX];
};

struct device_sums {
	int length, count;
	struct device_sum sums[DEVICE_SUMS_MAX];
};

struct device_dots {
	int length, count;
	const struct device_strip *left[DEVICE_DOTS_MAX], *right[DEVICE_DOTS_MAX];
	struct device_complex *partials; /* [pair][chunk] */
};

/* One stream on the first visible GPU, with its memory. One thread uses it at a time. */
struct device;

/* Work is queued in order, and only `download` waits for it. After an error nothing more is done,
 * and `error` says what the first one was. */
struct device_methods {
	/* Takes at most so many bytes, and says where they are and how many. NULL when the host has
	 * no memory; otherwise check `error`. */
	struct device *(*open)(size_t bytes, char **memory, size_t *taken);
	void (*close)(struct device *device);
	const char *(*error)(const struct device *device);
	bool (*busy)(struct device *device);

	/* The host's memory is free again on return. */
	void (*upload)(struct device *device, void *to, const void *from, size_t bytes);
	void (*download)(struct device *device, void *to, const void *from, size_t bytes);
	void (*copy)(struct device *device, void *to, const void *from, size_t bytes);
	void (*clear)(struct device *device, void *memory, size_t bytes);

	/* Fills the stations' steps. */
	void (*couple)(struct device *device, const struct device_energy *energy);
	/* Fills the elements' steps with A - shift B. */
	void (*assemble)(struct device *device, const struct device_energy *energy, double shift);
	/* Clears the bridges that chain_factor() would. */
	void (*cut)(struct device *device, const struct device_energy *energy, int cut_every);
	/* y += (A - shift B) x, and y += B x */
	void (*multiply)(struct device *device, const struct device_energy *energy, double shift,
			 const struct device_strip *x, struct device_strip *y);
	void (*weigh)(struct device *device, const struct device_energy *energy,
		      const struct device_strip *x, struct device_strip *y);

	/* Sets *failed unless every pivot is positive and finite, and does nothing if it is set. */
	void (*eliminate)(struct device *device, const struct device_level *level, int *failed);
	/* One level of each half of a solve in x. z keeps what lies between the halves. */
	void (*forward)(struct device *device, const struct device_level *level,
			struct device_strip *x, struct device_strip *z);
	void (*backward)(struct device *device, const struct device_level *level,
			 struct device_strip *x, struct device_strip *z);

	void (*combine)(struct device *device, const struct device_sums *sums);
	void (*dot)(struct device *device, const struct device_dots *dots);
};

#endif
