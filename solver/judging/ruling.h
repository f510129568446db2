/* The last word on one n: its verdict, kind and explanation, from the judgement of its matrices and
 * from what no matrix shows. */
#ifndef SOLVER_JUDGING_RULING_H
#define SOLVER_JUDGING_RULING_H

#include "solver/judging/judgement.h"

/* One n's result, and the words that go with it. */
struct ruling {
	struct margin_mode mode;
	char detail[MARGIN_DETAIL_SIZE];
};

/* Where q lies flat on m / n, out to rho. All zero: nowhere. */
struct flat_core {
	int m;
	double rho;
};

struct mode_facts {
	bool judged; /* two solutions were compared */
	bool late;   /* the deadline stopped the solving */
	struct judgement judgement;
	bool doubts_snapshot; /* as balance_rule_is_to_blame() says */

	bool definite;		/* the deciding factorisation completed */
	double held_rho;	/* of the sawtooth's zone, when it is tolerated; otherwise 0 */
	bool has_sawtooth;	/* unstable when free, and stable with a sawtooth's zone held */
	bool core_can_sawtooth; /* the core is small and cool enough for that name */
	struct flat_core flat;	/* if holding its harmonic there makes the plasma stable */

	bool plain_cut;	    /* the edge rule has added nothing for the next rational surface */
	bool layer_mode;    /* as edge_rule_is_layer_mode() says */
	bool relieved_kink; /* a limited edge would be unstable but for the edge rule's relief */
};

/* A rational surface that fails Mercier's criterion. */
struct interchange {
	int m;
	double rho;
	double flat_rho; /* of the flat zone that it lies in, or 0 */
};

/* `figures` has all but the verdict, reason and kind. */
struct ruling ruling_make(struct margin_mode figures, const struct mode_facts *facts);

void ruling_heed_interchange(struct ruling *ruling, const struct mode_facts *facts,
			     struct interchange interchange);

/* Adds the mode to the verdict, and brings the whole up to date. */
void ruling_publish(const struct ruling *ruling, struct margin_verdict *verdict);

#endif
