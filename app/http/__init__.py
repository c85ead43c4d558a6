"""What all routes share: access, limits, errors, paging and observation."""
