"""Tables, figures and reports of studies. Workers load the studies, and the server holds only summaries."""
