"""The IMAS data dictionary, versions 3 and 4, through OMAS and IMAS-Python."""
