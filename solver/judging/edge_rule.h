/* Where the plasma is cut, and what stands in for the layer outside the cut.
 *
 * Against the cut, the margin is a staircase with a pit before each step. It steps up when a
 * rational surface enters the plasma and shields its harmonic m. Just before that, the current on
 * the cut drives m as 1 / k, with k = m - n q. The rule fills the pits and turns the steps into
 * slopes, by a stiffness on that one harmonic. docs/model.md has the equations. */
#ifndef SOLVER_JUDGING_EDGE_RULE_H
#define SOLVER_JUDGING_EDGE_RULE_H

#include <stdbool.h>

/* The outermost layer begins here, and no cut lies further in. */
#define EDGE_LAYER_PSI_N 0.9

/* The outermost cut, given the psi_N of the nearest X-point or INFINITY. */
double edge_rule_psi_n(double saddle_psi_n);

/* q on the usual cut, given q on the outermost one and at EDGE_LAYER_PSI_N. */
double edge_rule_usual_q(double q_outer, double q_layer);

struct edge_facts {
	int n;
	double saddle_psi_n, beta_n;
	double q_cut, q_layer; /* on the usual cut, and at EDGE_LAYER_PSI_N */
	double current_ratio;  /* the current density on the usual cut over its mean inside */
};

/* All zero but q: the plasma ends on the cut, with nothing added. */
struct edge_cut {
	double q;	   /* on the cut, which is the usual one or lies inside it */
	int m;		   /* the harmonic that resonates next outside it */
	double relief;	   /* what is taken from the 1 / k of the current's drive */
	double shielding;  /* a stiffness, in units of that harmonic's vacuum energy */
	double real_drive; /* the 1 / k that a limited edge really has beyond what is left to it */
};

struct edge_cut edge_rule_cut(struct edge_facts facts);

/* The part of a pit that the rule leaves is steep, so a small error in the snapshot may hide it. */
struct edge_pit {
	int m;
	double drive; /* the 1 / k that harmonic m would gain; 0 where the pit is filled */
};

/* By how much the facts may be off: q by a share, and the ratio itself. */
struct edge_doubt {
	double q, current_ratio;
};

struct edge_pit edge_rule_hidden_pit(struct edge_facts facts, struct edge_doubt doubt);

/* A mode of one n, as far as it bears on where that mode lives. */
struct edge_mode {
	double q_cut, current_ratio;
	double layer_share; /* of its weight, that lies outside EDGE_MODE_PSI_N */
	double next_margin; /* of the next weakest edge displacement */
};
#define EDGE_MODE_PSI_N 0.85

/* Whether the mode is one of the outermost layer alone, with no other near its limit behind it. */
bool edge_rule_is_layer_mode(struct edge_mode mode);

#endif
