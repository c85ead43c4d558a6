"""The tables of a study: how each is computed, stored, filtered and paged."""
