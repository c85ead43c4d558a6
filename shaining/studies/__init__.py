"""Studies: what is asked, how it is run, and what comes out."""
