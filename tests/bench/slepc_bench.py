"""SLEPc's Krylov-Schur with shift and invert, on the matrix that peers_bench saved."""
import sys
import time

import numpy as np
import scipy.sparse as sparse
from petsc4py import PETSc
from slepc4py import SLEPc

SIZE, BAND = 128, 256

raw = np.fromfile(sys.argv[1], dtype=complex)
count = len(raw) // (BAND + 1)
bands_a = raw[:BAND * count].reshape(count, BAND).T
bands_b = raw[BAND * count:].view(float).reshape(count, 2).T


def hermitian(bands, offsets):
    lower = sparse.dia_matrix((bands, -np.array(offsets)), shape=(count, count)).tocsr()
    whole = (lower + sparse.tril(lower, -1).conj().T).tocsr().astype(complex)
    return PETSc.Mat().createAIJ(whole.shape, csr=(whole.indptr, whole.indices, whole.data))


a, b = hermitian(bands_a, range(BAND)), hermitian(bands_b, [0, SIZE])
for matrix in a, b:
    matrix.setOption(PETSc.Mat.Option.HERMITIAN, True)
    matrix.setOption(PETSc.Mat.Option.SYMMETRIC, False)
    matrix.setOption(PETSc.Mat.Option.SYMMETRY_ETERNAL, True)
for package, factorisation in ("cholmod", "cholesky"), ("mumps", "lu"):
    solver = SLEPc.EPS().create()
    solver.setOperators(a, b)
    solver.setProblemType(SLEPc.EPS.ProblemType.GHEP)
    solver.setDimensions(nev=1, ncv=6)
    solver.setTolerances(1e-3)  # on the residual; the eigenvalue's error is its square
    solver.setTarget(0)
    solver.setWhichEigenpairs(SLEPc.EPS.Which.TARGET_MAGNITUDE)
    solver.getST().setType("sinvert")
    preconditioner = solver.getST().getKSP().getPC()
    preconditioner.setType(factorisation)
    preconditioner.setFactorSolverType(package)
    start = time.perf_counter()
    solver.solve()
    print(f"SLEPc with {package}: {1e3 * (time.perf_counter() - start):.0f} ms, "
          f"lambda {solver.getEigenvalue(0).real:.8f}")
    solver.destroy()
