"""What all routes share: access, limits, errors, paging, downloads and the log of requests."""
