/* Lagrange elements on [0, 1], with as many Gauss points as their order. */
#ifndef SOLVER_ENERGY_BASIS_H
#define SOLVER_ENERGY_BASIS_H

#include "solver/options.h"

enum { BASIS_NODES_MAX = MARGIN_ORDER_MAX + 1 };

struct basis {
	int order;
	double nodes[BASIS_NODES_MAX];
	double points[MARGIN_ORDER_MAX], weights[MARGIN_ORDER_MAX];
	double value[MARGIN_ORDER_MAX][BASIS_NODES_MAX]; /* [point][node] */
	double slope[MARGIN_ORDER_MAX][BASIS_NODES_MAX];
};

void basis_make(struct basis *basis, int order);

#endif
