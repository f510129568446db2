"""EFIT's input files: mhdin.dat, lim.dat and k-files."""
