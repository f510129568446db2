"""Draws convergence_bench's CSV from standard input into the file named."""
import csv
import sys

import matplotlib.pyplot as plt

curves = {}
for row in csv.DictReader(sys.stdin):
    curves.setdefault(row["preconditioner"], []).append(
        (int(row["iteration"]), max(float(row["error"]), 1e-12)))

figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
for (name, points), marker in zip(curves.items(), "ox^vsd"):
    axes.loglog(*zip(*points), marker=marker, markersize=5, label=name)
axes.set(xlabel="CG iterations", ylabel="error in lambda")
axes.grid(alpha=0.3)
axes.legend(loc="lower right")
figure.savefig(sys.argv[1], dpi=100)
