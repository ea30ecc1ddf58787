"""Random copybooks, and GnuCOBOL as the judge of how their records are stored."""
